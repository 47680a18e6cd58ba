package io.lake.flink.internal.source;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** The enumerator's state: the splits that no reader has been given. */
final class PendingSplitsSerializer implements SimpleVersionedSerializer<List<LakeSplit>> {
  private static final int VERSION = 1;

  @Override
  public int getVersion() {
    return VERSION;
  }

  @Override
  public byte[] serialize(List<LakeSplit> splits) {
    DatumOutput out = new DatumOutput();
    out.writeLong(splits.size());
    splits.forEach(split -> SplitSerializer.write(split, out));
    return out.toByteArray();
  }

  @Override
  public List<LakeSplit> deserialize(int version, byte[] bytes) throws IOException {
    if (version != VERSION) {
      throw new IOException(
          "Cannot read source state of version "
              + version
              + "; this Lake reads version 1. Restore with the Lake that took the checkpoint.");
    }
    DatumInput in = new DatumInput().reset(Bytes.of(bytes));
    List<LakeSplit> splits = new ArrayList<>();
    for (int left = in.readCount(); left > 0; left--) {
      splits.add(SplitSerializer.read(in));
    }
    return splits;
  }
}
