"""Input that holds secrets, each with SECRET in it so that a leak is easy to find."""

URL = "https://me:SECRET-pass@127.0.0.1:9/x?key=SECRET-query"
SHOWN_URL = "https://[hidden]@127.0.0.1:9/x?[hidden]"
DOCKER = "docker run --rm -it --gpus all --env HF_TOKEN=SECRET -e X=SECRET --env=Y=SECRET -v /a:/b --ipc=host"
