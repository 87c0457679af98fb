FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/ringtest && /opt/ringtest/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
COPY --from=build /opt/ringtest /opt/ringtest
RUN useradd --uid 10001 --create-home ringtest && install -d -o ringtest /data /recordings /var/cache/ringtest
ENV PATH=/opt/ringtest/bin:$PATH HF_HOME=/var/cache/ringtest/models RINGTEST_CACHE=/var/cache/ringtest/rendered
USER 10001
# ringtest.yaml, scenarios/ and personas/ are mounted here.
WORKDIR /config
# Both Whispers, the built-in English Piper voices and their scenarios' lines, so that those need no model hub.
RUN ringtest fetch
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["ringtest"]
CMD ["serve", "--host", "0.0.0.0", "--data", "/data"]
