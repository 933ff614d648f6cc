"""usage: wheel_user.py MODULE...

Imports the modules in this order, then uses rulecov, OR-Tools and grpcio in one process.
"""

import importlib
import sys
from concurrent.futures import ThreadPoolExecutor


def score(rulecov, **options):
    with rulecov.connect(**options) as client:
        data = client.upload({"e": [(0, 1), (1, 2)]}, positives=[(0, 2)], negatives=[(2, 0)])
        (result,) = data.score(["f(X,Y):-e(X,Z),e(Z,Y)."])
        return result.positives, result.negatives


def refusal(rulecov):
    """The flag library refuses by throwing, which the module's own runtime must catch."""
    try:
        rulecov.connect(in_process=True, server_flags=["--no-such-flag"])
    except rulecov.RulecovError as error:
        return "--no-such-flag" in str(error)


def solve(cp_model):
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    x = model.new_int_var(0, 9, "x")
    model.add(3 * x <= 22)
    model.maximize(x)
    solver.solve(model)
    return solver.value(x)


def echo(grpc):
    server = grpc.server(ThreadPoolExecutor(1))
    methods = {"Echo": grpc.unary_unary_rpc_method_handler(lambda request, _: request)}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("test", methods)])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
        reply = channel.unary_unary("/test/Echo")(b"echo", timeout=60)
    server.stop(None)
    return reply.decode()


modules = {name.split(".")[-1]: importlib.import_module(name) for name in sys.argv[1:]}
rulecov = modules["rulecov"]
print(solve(modules["cp_model"]), echo(modules["grpc"]))
print(score(rulecov), score(rulecov, in_process=True), refusal(rulecov))
print(solve(modules["cp_model"]), echo(modules["grpc"]))
