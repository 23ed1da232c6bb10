"""Files of sentences. A model reads these three classes' files as fast as a `corpus_file`."""

import io
import os
from collections.abc import Iterator
from itertools import islice

from .._files import File, open_bytes
from .._library import FilePath
from .._text import Sentences, Text

MAX_WORDS_IN_BATCH = 10000


class LineSentence:
    """A file with a sentence on each line. Longer ones than `max_sentence_length` are divided."""

    def __init__(
        self, source: File, max_sentence_length: int = MAX_WORDS_IN_BATCH, limit: int | None = None
    ) -> None:
        self.source = source
        self.max_sentence_length = max_sentence_length
        self.limit = limit

    def _lines(self) -> Iterator[str]:
        if isinstance(self.source, str | os.PathLike):
            yield from io.TextIOWrapper(open_bytes(self.source), "utf-8")
            return
        if self.source.seekable():
            self.source.seek(0)
        for line in self.source:
            yield (line if isinstance(line, str) else line.decode()).removeprefix("\ufeff")

    def __iter__(self) -> Iterator[list[str]]:
        for words in map(str.split, islice(self._lines(), self.limit)):
            for start in range(0, len(words), self.max_sentence_length):
                yield words[start : start + self.max_sentence_length]


class Text8Corpus(LineSentence):
    """A file that is one long line."""

    def __init__(self, fname: File, max_sentence_length: int = MAX_WORDS_IN_BATCH) -> None:
        super().__init__(fname, max_sentence_length)


class PathLineSentences:
    """A LineSentence for each file of a folder, in order of their names."""

    def __init__(
        self,
        source: FilePath,
        max_sentence_length: int = MAX_WORDS_IN_BATCH,
        limit: int | None = None,
    ) -> None:
        self.source = source
        self.max_sentence_length = max_sentence_length
        self.limit = limit
        self.input_files = [os.fspath(source)]
        if os.path.isdir(source):
            self.input_files = sorted(entry.path for entry in os.scandir(source))
        elif not os.path.exists(source):
            raise ValueError(f"{source} is neither a file nor a folder")

    def __iter__(self) -> Iterator[list[str]]:
        for path in self.input_files:
            yield from LineSentence(path, self.max_sentence_length, self.limit)


def _paths_of(sentences: Sentences) -> list[FilePath]:
    """Empty, unless reading the files gives what iterating would. A subclass may do anything."""
    if not isinstance(sentences, LineSentence | PathLineSentences):
        return []
    if type(sentences) not in (LineSentence, Text8Corpus, PathLineSentences):
        return []
    if sentences.limit is not None or sentences.max_sentence_length < MAX_WORDS_IN_BATCH:
        return []
    if isinstance(sentences, PathLineSentences):
        return list(sentences.input_files)
    return [sentences.source] if isinstance(sentences.source, str | os.PathLike) else []


def text_of(sentences: Sentences | None, corpus_file: FilePath | None = None) -> Text:
    if sentences is None and isinstance(corpus_file, str | os.PathLike):
        return Text([corpus_file])
    if sentences is None or corpus_file is not None:
        raise TypeError("give either the sentences, or a path as corpus_file")
    if not (paths := _paths_of(sentences)):
        return Text(sentences=sentences)
    text = Text(paths)
    text.options["unicode_spaces"] = True
    return text
