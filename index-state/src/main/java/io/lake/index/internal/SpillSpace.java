package io.lake.index.internal;

import static java.util.Objects.requireNonNull;

import io.lake.table.spi.common.SpillFile;
import java.nio.file.Path;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;

/** Hands out ranges of a spill file, and uses those again that are given back. */
final class SpillSpace {
  final SpillFile file;

  /** The length of each free range by its start. No two touch, and the last is endless. */
  private final NavigableMap<Long, Long> free = new TreeMap<>(Map.of(0L, Long.MAX_VALUE));

  SpillSpace(Path directory) {
    file = new SpillFile(directory, "index");
  }

  /** The start of the first free range that is long enough. */
  long take(long length) {
    long start =
        free.entrySet().stream()
            .filter(range -> range.getValue() >= length)
            .findFirst()
            .orElseThrow()
            .getKey();
    long left = requireNonNull(free.remove(start)) - length;
    if (left > 0) {
      free.put(start + length, left);
    }
    return start;
  }

  void giveBack(long start, long length) {
    long joined = length + Objects.requireNonNullElse(free.remove(start + length), 0L);
    Map.Entry<Long, Long> before = free.lowerEntry(start);
    if (before != null && before.getKey() + before.getValue() == start) {
      free.put(before.getKey(), before.getValue() + joined);
    } else {
      free.put(start, joined);
    }
  }
}
