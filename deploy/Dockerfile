FROM python:3.12-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/ringtest && /opt/ringtest/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.12-slim
COPY --from=build /opt/ringtest /opt/ringtest
RUN useradd --uid 10001 --create-home ringtest && install -d -o ringtest /data
# Voices and rendered clips go to the volume, so that a new container downloads nothing again.
ENV PATH=/opt/ringtest/bin:$PATH HF_HOME=/data/models RINGTEST_CACHE=/data/cache
USER ringtest
VOLUME /data
# ringtest.yaml, scenarios/ and personas/ are mounted here.
WORKDIR /config
EXPOSE 8080
ENTRYPOINT ["ringtest"]
CMD ["serve", "--host", "0.0.0.0", "--data", "/data/service"]
