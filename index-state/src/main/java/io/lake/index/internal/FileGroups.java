package io.lake.index.internal;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.BytesMap;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.table.FileGroupId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The file groups that a subtask knows, and the choice among them for a new key. */
final class FileGroups {
  private final ShardRange owned;
  private final long targetBytes;
  private final List<Group> byPlace = new ArrayList<>();
  private final BytesMap<Group> byName = new BytesMap<>();

  /** For each partition, the groups at each position of its chain, made as they are needed. */
  private final BytesMap<List<Group[]>> chains = new BytesMap<>();

  private final Bytes view = new Bytes();
  private final Map<String, Long> liveGenerations = new HashMap<>();
  private long newGeneration;
  private long rowsSeen;
  private long bytesSeen;

  FileGroups(ShardRange owned, long targetBytes) {
    this.owned = owned;
    this.targetBytes = targetBytes;
  }

  /**
   * New keys go on with the chains of these groups, and in other partitions start a chain of the
   * new generation. No chain from before an adoption goes on: another writer may have replaced some
   * of its groups, and rows that were added to those would stay hidden.
   */
  void continueFrom(Collection<FileGroupId> live, long generation, long adoptionEpoch) {
    newGeneration = generation;
    for (FileGroupId group : live) {
      FileIds.generationOf(group.fileId()).stream()
          .filter(known -> known > adoptionEpoch)
          .forEach(known -> liveGenerations.merge(group.partition(), known, Math::max));
    }
  }

  int size() {
    return byPlace.size();
  }

  /** The group of a live key. */
  Group at(int place) {
    return byPlace.get(place - 1);
  }

  Group of(FileGroupId id) {
    DatumOutput name = new DatumOutput(64);
    name.writeString(id.partition());
    name.writeString(id.fileId());
    return read(new DatumInput().reset(name.array(), 0, name.size()));
  }

  /** Reads a {@link Group#name}. */
  Group read(DatumInput in) {
    int start = in.position();
    in.readBytes(view);
    in.readBytes(view);
    Group group = byName.get(view.set(in.array(), start, in.position() - start));
    if (group == null) {
      DatumInput name = new DatumInput().reset(view);
      group =
          new Group(
              new FileGroupId(name.readString(), name.readString()),
              byPlace.size() + 1,
              view.copy(),
              owned);
      byPlace.add(group);
      byName.put(view, group);
    }
    return group;
  }

  /** Takes a row into the mean size, by which fullness is judged. */
  void observeRow(int bytes) {
    rowsSeen++;
    bytesSeen += bytes;
  }

  /** The first group in the partition's chain that covers the shard and is not full. */
  Group forNewKey(Bytes partition, int shard) {
    List<Group[]> chain = chains.get(partition);
    if (chain == null) {
      chain = new ArrayList<>(1);
      chains.put(partition, chain);
    }
    double keysWhenFull = (double) targetBytes * Math.max(1, rowsSeen) / Math.max(1, bytesSeen);
    for (int position = 0; ; position++) {
      if (position == chain.size()) {
        chain.add(new Group[FileIds.groupsAt(position)]);
      }
      Group[] groups = chain.get(position);
      int index = FileIds.indexAt(position, shard);
      if (groups[index] == null) {
        String path = partition.toString();
        long generation = liveGenerations.getOrDefault(path, newGeneration);
        groups[index] = of(FileIds.groupOf(path, generation, position, shard));
        groups[index].takesNewKeys = true;
      }
      if (groups[index].estimatedKeys() < keysWhenFull) {
        return groups[index];
      }
    }
  }
}
