package io.lake.flink.internal.sink;

import io.lake.table.spi.data.Bytes;
import org.apache.flink.api.common.serialization.SerializerConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.typeutils.GenericTypeInfo;

/** The type of the stream from the encoder to the writer. */
final class ChangeType extends GenericTypeInfo<Bytes> {
  private static final long serialVersionUID = 1L;

  ChangeType() {
    super(Bytes.class);
  }

  @Override
  public TypeSerializer<Bytes> createSerializer(SerializerConfig config) {
    return new ChangeSerializer();
  }
}
