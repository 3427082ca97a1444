"""The stated limits on input. Each has a command-line flag that raises it."""

from dataclasses import dataclass

from .errors import LimitError


@dataclass
class Limit:
    flag: str
    counts: str
    value: int

    def check(self, amount: int, subject: str) -> None:
        """Refuse `subject` if `amount` is past the limit."""
        if amount > self.value:
            raise LimitError(
                f"{subject} is past the limit of {self.value:,} {self.counts}; {self.flag} raises it"
            )


FILE_BYTES = Limit("--max-file-bytes", "bytes in a file", 2**31)
UNPACKED_BYTES = Limit("--max-unpacked-bytes", "bytes after decompression", 2**31)
UPLOADED_BYTES = Limit("--max-uploaded-bytes", "bytes of uploads kept, the oldest going first", 2**32)
CACHED_BYTES = Limit("--max-cached-bytes", "bytes of opened files that a server keeps in memory", 350_000_000)
ARCHIVE_MEMBERS = Limit("--max-archive-members", "files in an archive or folder", 50_000)
DUMPS = Limit("--max-dumps", "modules or dumps in one text file", 50_000)
NODES = Limit("--max-nodes", "nodes", 2_000_000)
NESTING = Limit("--max-nesting", "levels of nesting", 1_000)
TENSOR_ELEMENTS = Limit("--max-tensor-elements", "elements in one expanded tensor", 2**28)
RUN_STEPS = Limit("--max-run-steps", "node firings in one run", 5_000_000)
RUN_BYTES = Limit("--max-run-bytes", "bytes of values in one run", 2**31)
PROGRAM_CHARACTERS = Limit(
    "--max-program-characters", "characters in a program, or nodes that it compiles to", 20_000
)
REGEX_MILLISECONDS = Limit("--max-regex-milliseconds", "milliseconds for one search", 2_000)
RECORDED_STEPS = Limit("--max-recorded-steps", "recorded steps", 3_000_000)
WORKER_SECONDS = Limit("--max-worker-seconds", "seconds for one call into a framework", 120)
WORKER_BYTES = Limit("--max-worker-bytes", "bytes of memory in a framework's process", 2**33)


def all_limits() -> list[Limit]:
    return [value for value in globals().values() if isinstance(value, Limit)]
