// What a browser with no sign-in gets in place of the page or file that it asked for.

function loadAgain() {
  // Not a reload, for which Firefox holds the cookie back if a link on another site led here.
  const wanted = location.href;
  history.replaceState(null, "", "?signed-in");
  location.replace(wanted);
}

topBar(SERVICE_ROOT || "./");
signIn().then(loadAgain);
