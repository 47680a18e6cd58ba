package io.lake.flink.internal.source;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.read.Split;
import java.io.IOException;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** A split in checkpoints and on its way to a reader. */
final class SplitSerializer implements SimpleVersionedSerializer<LakeSplit> {
  private static final int VERSION = 1;

  @Override
  public int getVersion() {
    return VERSION;
  }

  @Override
  public byte[] serialize(LakeSplit split) {
    DatumOutput out = new DatumOutput();
    write(split, out);
    return out.toByteArray();
  }

  @Override
  public LakeSplit deserialize(int version, byte[] bytes) throws IOException {
    if (version != VERSION) {
      throw new IOException(
          "Cannot read a source split of version "
              + version
              + "; this Lake reads version 1. Restore with the Lake that took the checkpoint.");
    }
    return read(new DatumInput().reset(Bytes.of(bytes)));
  }

  static void write(LakeSplit split, DatumOutput out) {
    out.writeString(split.splitId());
    out.writeLong(split.emitted());
    out.writeBytes(Bytes.of(split.scan().toBytes()));
  }

  static LakeSplit read(DatumInput in) {
    String id = in.readString();
    long emitted = in.readLong();
    return new LakeSplit(id, Split.fromBytes(in.readBytes(new Bytes()).copy()), emitted);
  }
}
