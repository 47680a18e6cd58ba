package io.lake.index.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.table.FileGroupId;

/** A file group as one subtask sees it. */
final class Group {
  final FileGroupId id;

  /** What index entries call this group. It means nothing outside this subtask's lifetime. */
  final int place;

  /** What state calls this group: partition path and file id as two Avro strings. */
  final byte[] name;

  /** The live keys among this subtask's shards. */
  long liveKeys;

  /** Whether this subtask has chosen the group for a new key. */
  boolean takesNewKeys;

  private final byte[] partition;
  private final double keysPerOwnKey;

  Group(FileGroupId id, int place, byte[] name, ShardRange owned) {
    this.id = id;
    this.place = place;
    this.name = name;
    this.partition = id.partition().getBytes(UTF_8);
    ShardRange range = FileIds.rangeOf(id.fileId()).orElse(ShardRange.ALL);
    this.keysPerOwnKey = (double) range.size() / Math.max(1, range.overlap(owned));
  }

  boolean isIn(Bytes partitionPath) {
    return partitionPath.compare(partition) == 0;
  }

  /** The live keys of all subtasks together, given that hashing spreads them evenly. */
  double estimatedKeys() {
    return liveKeys * keysPerOwnKey;
  }
}
