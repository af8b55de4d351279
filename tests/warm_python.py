"""Run stages and commands in forks of one process that has imported the large libraries, but not cfnet.

Importing those is most of what a stage of the tests does, and the tests run hundreds.
"""

import atexit
import gc
import importlib
import json
import os
import runpy
import site
import socket
import sys
import threading

LIBRARIES = (
    "av cv2 langcodes matplotlib.figure numba pandas pyarrow.parquet pydantic scipy.optimize scipy.signal "
    "sklearn.feature_extraction.text sklearn.linear_model sklearn.svm torchaudio "
    "transformers.modeling_utils transformers.models.auto.modeling_auto "
    "transformers.models.auto.image_processing_auto transformers.models.auto.tokenization_auto"
).split()
STREAMS = [0, 1, 2]
SHIMS = {
    "python": 'case "$1 $2" in "-m stages."*) exec {ask} "$@";; esac\nexec "{python}" "$@"',
    "cfnet": 'exec {ask} "$(PATH=${{PATH#*:}} command -v cfnet)" "$@"',
}


def write_shims(folder):
    """Write the commands that stand first on PATH. `serve` must listen in the same folder."""
    ask = f'"{sys.executable}" -IS "{__file__}" ask "{folder}"'
    for name, script in SHIMS.items():
        (folder / name).write_text(f"#!/bin/sh\n{script.format(ask=ask, python=sys.executable)}\n")
        (folder / name).chmod(0o755)


def ask(folder, *arguments):
    request = {"arguments": arguments, "folder": os.getcwd(), "environment": dict(os.environ)}  # noqa: PTH109
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(f"{folder}/socket")
        socket.send_fds(server, [b"."], STREAMS)
        server.sendall(json.dumps(request).encode() + b"\n")
        sys.exit(int(server.makefile().read()))


def serve(folder):
    """Wait for requests. It returns only in a fork that is to run one."""
    listener = socket.create_server(f"{folder}/socket", family=socket.AF_UNIX)
    print("listening", flush=True)
    for name in LIBRARIES:
        importlib.import_module(name)
    gc.freeze()
    while True:
        with listener.accept()[0] as client:
            if os.fork():
                continue
            listener.close()
            if worker := os.fork():
                client.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1]))
                os._exit(0)
            for theirs, stream in zip(socket.recv_fds(client, 1, len(STREAMS))[1], STREAMS, strict=True):
                os.dup2(theirs, stream)
                os.close(theirs)
            with client.makefile() as lines:
                return json.loads(lines.readline())


def run(arguments, folder, environment):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    site.execsitecustomize()
    if arguments[0] == "-m":
        sys.path.insert(0, folder)
        sys.argv = arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = arguments
        runpy.run_path(arguments[0], run_name="__main__")


def end(code):
    """Exit as Python does, but without taking the libraries apart, which is slower than most stages."""
    if isinstance(code, str):
        print(code, file=sys.stderr)
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(1 if isinstance(code, str) else code or 0)


if __name__ == "__main__":
    if sys.argv[1] == "ask":
        ask(*sys.argv[2:])
    try:
        run(**serve(sys.argv[2]))
    except SystemExit as stop:
        end(stop.code)
    end(0)
