# docker build -t switchscribe .
# docker build -t switchscribe:cuda --target cuda .
FROM python:3.11-slim-bookworm AS base
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/source/constraints.txt \
    SWITCHSCRIBE_DATA=/data HF_HOME=/models/hub SWITCHSCRIBE_CACHE=/models/cache
COPY constraints.txt /source/
RUN useradd --create-home --uid 1000 switchscribe && install -d -o switchscribe /data /models
VOLUME /data /models
EXPOSE 8765
# The first start downloads the models. The certificate is the server's own, so it is not checked.
HEALTHCHECK --start-period=20m CMD ["python", "-c", "import ssl, urllib.request as u; u.urlopen('https://127.0.0.1:8765/healthz', context=ssl._create_unverified_context())"]
ENTRYPOINT ["switchscribe"]
CMD ["serve", "--host", "0.0.0.0"]

# The usual torch brings CUDA's libraries along, so the host needs only NVIDIA's driver and toolkit.
FROM base AS cuda
RUN pip install torch
COPY . /source
RUN pip install "/source[ray]"
USER switchscribe

FROM base AS cpu
RUN pip install --no-deps --index-url https://download.pytorch.org/whl/cpu torch
COPY . /source
RUN pip install "/source[ray]"
USER switchscribe
