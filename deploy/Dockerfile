# From the root of a clone: docker build -f deploy/Dockerfile -t senter-proxy .
FROM python:3.11-slim

ARG USER_ID=10001
# Without bytecode, each start and each child process would compile its imports.
ARG UV_COMPILE_BYTECODE=1
ARG UV_NO_CACHE=1

COPY pyproject.toml README.md policies.yaml /src/
COPY rules /src/rules
COPY senter_proxy /src/senter_proxy
RUN python -m pip install -q --no-cache-dir --target /src/tools uv \
    && /src/tools/bin/uv venv -q --python python /opt/senter \
    && /src/tools/bin/uv pip install -q --python /opt/senter /src \
    && rm -r /src \
    && install -d -o "$USER_ID" -m 700 /data

ENV PATH=/opt/senter/bin:$PATH HOME=/data SENTER_HOME=/data
ENV HF_HOME=/data/models TIKTOKEN_CACHE_DIR=/data/models/tiktoken
USER $USER_ID

# A new volume starts as a copy of these. The larger models join them when they are first needed.
COPY --chown=$USER_ID deploy/policies.yaml /data/
RUN python -m senter_proxy.models.hub Xenova/all-MiniLM-L6-v2 \
        onnx/model_quantized.onnx tokenizer.json \
    && python -m senter_proxy.models.hub cross-encoder/ms-marco-MiniLM-L6-v2 \
        config.json model.safetensors tokenizer.json

VOLUME /data
EXPOSE 11500
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1:11500'); c.request('GET', '/health'); assert c.getresponse().status == 200"]
CMD ["senter-proxy", "serve", "--host", "0.0.0.0"]
