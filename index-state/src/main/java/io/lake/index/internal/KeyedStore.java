package io.lake.index.internal;

import java.util.Set;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.TestableKeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;

/**
 * The index's keyed state. A state returned here is the shard's until another shard is asked for.
 */
final class KeyedStore {
  private static final byte OVERFLOW_VERSION = 2;
  private static final Set<String> ON_DISK =
      Set.of("RocksDBKeyedStateBackend", "ForStSyncKeyedStateBackend");

  private final KeyedStateBackend<Integer> backend;
  private final ListState<byte[]> blobs;

  /**
   * Empty if the blobs are complete. Version 1 kept here the entries that did not fit in memory,
   * and version 2 keeps one mark. After either, the index is loaded from the table.
   */
  private final MapState<byte[], byte[]> overflow;

  KeyedStore(KeyedStateBackend<Integer> backend) throws Exception {
    this.backend = backend;
    blobs =
        backend.getPartitionedState(
            VoidNamespace.INSTANCE,
            VoidNamespaceSerializer.INSTANCE,
            new ListStateDescriptor<>("lake-index", BlobSerializer.INSTANCE));
    overflow =
        backend.getPartitionedState(
            VoidNamespace.INSTANCE,
            VoidNamespaceSerializer.INSTANCE,
            new MapStateDescriptor<>(
                "lake-index-overflow", BlobSerializer.INSTANCE, BlobSerializer.INSTANCE));
  }

  /** Whether state takes heap, as it is assumed to on every backend not known to use a disk. */
  boolean isOnHeap() {
    // By class, as backends have no identifier in Flink 1.20. The changelog backend wraps another.
    KeyedStateBackend<Integer> store =
        backend instanceof TestableKeyedStateBackend<Integer> wrapper
            ? wrapper.getDelegatedKeyedStateBackend(true)
            : backend;
    return !ON_DISK.contains(store.getClass().getSimpleName());
  }

  ListState<byte[]> blobs(int shard) {
    backend.setCurrentKey(ShardKeys.keyOf(shard));
    return blobs;
  }

  /** Whether the blobs lack some of the shard's entries. */
  boolean isIncomplete(int shard) throws Exception {
    backend.setCurrentKey(ShardKeys.keyOf(shard));
    return !overflow.isEmpty();
  }

  /** Drops the shard's blobs, and says whether there are entries that they should hold. */
  void reset(int shard, boolean incomplete) throws Exception {
    blobs(shard).clear();
    overflow.clear();
    if (incomplete) {
      overflow.put(new byte[2 * Long.BYTES], new byte[] {OVERFLOW_VERSION});
    }
  }
}
