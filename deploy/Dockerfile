# docs/deploying.md explains the build arguments. Each list has spaces between its items.
ARG BASE=python:3.11-slim-trixie

FROM $BASE AS system
ARG EXTRAS=""
ARG APT_PACKAGES=""
RUN set -f; packages=$APT_PACKAGES; \
    case "$EXTRAS" in *browser*) packages="$packages chromium";; esac; \
    if [ -n "$packages" ]; then \
      apt-get update -qq \
      && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends -- $packages \
      && find /var/lib/apt/lists /var/cache/apt -type f -delete; \
    fi

FROM system AS build
ARG EXTRAS=""
ARG PLUGINS=""
ENV PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY . .
RUN python -m venv /opt/ringtest && /opt/ringtest/bin/python deploy/install.py ringtest "$EXTRAS"
RUN set -f; /opt/ringtest/bin/python deploy/install.py plugins $PLUGINS

FROM system
COPY --from=build /opt/ringtest /opt/ringtest
# The container may run as any user, who then has no home of their own.
RUN useradd --uid 10001 --home-dir /tmp --no-create-home ringtest \
    && install -d -o ringtest -m 777 /config /data /recordings /var/cache/ringtest
ENV PATH=/opt/ringtest/bin:$PATH HOME=/tmp HF_HOME=/var/cache/ringtest/models RINGTEST_CACHE=/var/cache/ringtest/rendered
USER 10001
# ringtest.yaml, scenarios/ and personas/ are mounted here.
WORKDIR /config
# Both Whispers, the built-in English Piper voices and their scenarios' lines, so that those need no model hub.
# Any user may add to the cache, and makes their own lock files.
ARG FETCH=""
RUN set -f; ringtest fetch && if [ -n "$FETCH" ]; then ringtest fetch $FETCH; fi \
    && rm -rf "$HF_HOME/hub/.locks" "$HF_HOME/xet" "$RINGTEST_CACHE/leases" \
    && chmod -R a+rX /var/cache/ringtest && find /var/cache/ringtest -type d -exec chmod 777 {} +
# All that ringtest must write to, so that the root can be read-only.
VOLUME /data /tmp /var/cache/ringtest/rendered
EXPOSE 8080
ENTRYPOINT ["ringtest"]
CMD ["serve", "--host", "0.0.0.0", "--data", "/data"]
