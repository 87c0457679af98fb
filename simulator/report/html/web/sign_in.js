// The sign-in form. It stands in for the page, which is kept as it is and comes back afterwards.

// Relative, since a proxy may put the service anywhere. Null for a page on disk.
const SERVICE_ROOT = location.protocol === "file:" ? null : (embedded("root") ?? (embedded("settings")?.is_served ? "../../../" : null));
const SIGN_IN_HAS_ENDED = "Your sign-in has ended. Sign in again to go on where you were.";
let signingIn = null;

/** Resolves when the reader has signed in, here or in another tab. All who ask meanwhile share one form. */
function signIn(why = null) {
  return (signingIn ??= new Promise((resolve) => {
    const [page, focused, scrolled] = [document.getElementById("main"), document.activeElement, scrollY];
    const token = h("input", { name: "token", type: "password", required: true, autocomplete: "current-password" });
    const trouble = h("div");
    const shown = new AbortController();
    function comeBack() {
      if (shown.signal.aborted) return;
      shown.abort();
      signingIn = null;
      standIn.replaceWith(page);
      document.body.classList.remove("signed-out");
      scrollTo(0, scrolled);
      focused?.focus({ preventScroll: true });
      resolve();
    }
    function onsubmit(event) {
      event.preventDefault();
      put(trouble);
      send(`${SERVICE_ROOT}session`, "POST", { token: token.value }).then(comeBack, (error) => put(trouble, notice("fail", error.message)));
    }
    const standIn = h("main", { id: "main" },
      h("form", { class: "card narrow", onsubmit },
        h("h1", { class: "title" }, "Sign in"), why && h("p", { class: "muted" }, why),
        h("input", { hidden: true, autocomplete: "username", value: "ringtest" }), // password managers look for one
        h("label", { class: "field" }, h("span", null, "The service's RINGTEST_API_TOKEN"), token),
        h("button", { class: "primary" }, "Sign in"), trouble));
    addEventListener("focus", () => hasSignIn().then((has) => has && comeBack(), () => {}), { signal: shown.signal });
    page.replaceWith(standIn);
    document.body.classList.add("signed-out");
    token.focus();
  }));
}

const hasSignIn = async () => (await send(`${SERVICE_ROOT}session`)).is_signed_in;

/** Audio and downloads do not say why they failed, so the service is asked. */
function watchTheSignIn() {
  const ifEnded = async (then) => {
    if (await hasSignIn().catch(() => true)) return;
    await signIn(SIGN_IN_HAS_ENDED);
    then();
  };
  addEventListener("error", ({ target }) => target instanceof HTMLMediaElement && ifEnded(() => target.load()), true);
  addEventListener("click", ({ target }) => {
    const link = target.closest?.("a[download]");
    if (link?.protocol.startsWith("http")) ifEnded(() => link.click());
  });
}

if (SERVICE_ROOT !== null) watchTheSignIn();
