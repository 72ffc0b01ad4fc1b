"""Answers child.mjs: a line of JSON in, a line of JSON out, in one namespace that lasts."""

import json
import sys
import time

import numpy as np

namespace = {"np": np}


def execute(source):
    exec(source, namespace)


def evaluate(expression):
    return eval(expression, namespace)


def least_time(expression, budget_ms, fewest_calls):
    run = evaluate(f"lambda: {expression}")
    times = []
    while len(times) < fewest_calls or sum(times) < budget_ms:
        start = time.process_time()
        run()
        times.append(1000 * (time.process_time() - start))
    return min(times)


def save(expression, path):
    results = evaluate(expression)
    arrays = results if isinstance(results, (tuple, list)) else [results]
    np.savez(path, *(np.array(array, order="C") for array in arrays))


ACTIONS = {action.__name__: action for action in [execute, evaluate, least_time, save]}

for line in sys.stdin:
    action, *arguments = json.loads(line)
    try:
        reply = json.dumps({"result": ACTIONS[action](*arguments)})
    except Exception as error:
        reply = json.dumps({"error": f"{type(error).__name__}: {error}"})
    print(reply, flush=True)
