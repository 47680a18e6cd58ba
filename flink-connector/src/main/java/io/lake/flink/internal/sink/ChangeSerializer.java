package io.lake.flink.internal.sink;

import io.lake.table.spi.data.Bytes;
import java.io.IOException;
import org.apache.flink.api.common.serialization.SerializerConfig;
import org.apache.flink.api.common.typeutils.SimpleTypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.java.typeutils.GenericTypeInfo;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.jspecify.annotations.Nullable;

/**
 * Carries {@link ChangeBatches} from the encoder to the writer with no object made for each. What
 * it deserializes is valid only until the next record, so it suits only an operator that takes each
 * record as it is read. No state ever holds it.
 */
public final class ChangeSerializer extends TypeSerializer<Bytes> {
  private static final long serialVersionUID = 1L;

  private transient @Nullable Bytes received;

  @Override
  public void serialize(Bytes batch, DataOutputView target) throws IOException {
    target.writeInt(batch.length());
    target.write(batch.array(), batch.offset(), batch.length());
  }

  @Override
  public Bytes deserialize(DataInputView source) throws IOException {
    if (received == null) {
      received = new Bytes();
    }
    return deserialize(received, source);
  }

  @Override
  public Bytes deserialize(Bytes reuse, DataInputView source) throws IOException {
    int length = source.readInt();
    byte[] array = length <= reuse.array().length ? reuse.array() : new byte[length + length / 4];
    source.readFully(array, 0, length);
    return reuse.set(array, 0, length);
  }

  @Override
  public Bytes copy(Bytes batch) {
    return Bytes.of(batch.copy());
  }

  @Override
  public Bytes copy(Bytes batch, Bytes reuse) {
    return copy(batch);
  }

  @Override
  public void copy(DataInputView source, DataOutputView target) throws IOException {
    serialize(deserialize(source), target);
  }

  @Override
  public boolean isImmutableType() {
    return false;
  }

  @Override
  public ChangeSerializer duplicate() {
    return new ChangeSerializer();
  }

  @Override
  public Bytes createInstance() {
    return new Bytes();
  }

  @Override
  public int getLength() {
    return -1;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ChangeSerializer;
  }

  @Override
  public int hashCode() {
    return ChangeSerializer.class.hashCode();
  }

  @Override
  public TypeSerializerSnapshot<Bytes> snapshotConfiguration() {
    return new Snapshot();
  }

  /** Flink asks every serializer for one. */
  public static final class Snapshot extends SimpleTypeSerializerSnapshot<Bytes> {
    public Snapshot() {
      super(ChangeSerializer::new);
    }
  }

  /** The type of the stream from the encoder to the writer. */
  static final class Type extends GenericTypeInfo<Bytes> {
    private static final long serialVersionUID = 1L;

    Type() {
      super(Bytes.class);
    }

    @Override
    public TypeSerializer<Bytes> createSerializer(SerializerConfig config) {
      return new ChangeSerializer();
    }
  }
}
