"""Usage: log.py call|handler|nothing COUNT  Prints the nanoseconds of processor time for one log record."""

import importlib
import logging
import sys
import time


def main(part: str, count: int) -> None:
    logger = logging.getLogger("bench")
    if part == "nothing":
        logger.setLevel(logging.INFO)
        logger.addHandler(logging.NullHandler())
    else:
        importlib.import_module("lttngust")
    if part == "handler":
        records = [
            logger.makeRecord("bench", logging.INFO, "f", 1, "order %d paid", (number,), None, "main")
            for number in range(count)
        ]
        start = time.thread_time_ns()
        for record in records:
            logger.callHandlers(record)
    else:
        start = time.thread_time_ns()
        for number in range(count):
            logger.info("order %d paid", number)
    print((time.thread_time_ns() - start) / count)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
