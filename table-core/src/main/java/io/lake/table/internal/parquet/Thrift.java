package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.MalformedDataException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import shaded.parquet.org.apache.thrift.TBase;
import shaded.parquet.org.apache.thrift.TException;
import shaded.parquet.org.apache.thrift.protocol.TCompactProtocol;
import shaded.parquet.org.apache.thrift.transport.TIOStreamTransport;

/** Thrift serialization of Parquet's footers and page headers. */
final class Thrift {
  private Thrift() {}

  static byte[] toBytes(TBase<?, ?> structure) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      structure.write(new TCompactProtocol(new TIOStreamTransport(bytes)));
    } catch (TException e) {
      throw new IllegalStateException("Incomplete " + structure.getClass().getSimpleName(), e);
    }
    return bytes.toByteArray();
  }

  /** Fills in the structure. No string or list in it may claim more than the input holds. */
  static <T extends TBase<?, ?>> T read(DatumInput in, T structure, String what) {
    int available = in.remaining();
    try {
      ByteArrayInputStream bytes = new ByteArrayInputStream(in.array(), in.position(), available);
      structure.read(new TCompactProtocol(new TIOStreamTransport(bytes), available, available));
      in.skip(available - bytes.available());
      return structure;
    } catch (TException | RuntimeException | StackOverflowError e) {
      // Thrift steps over unknown fields by recursion, and lets unchecked exceptions out.
      MalformedDataException malformed = new MalformedDataException(what + " cannot be parsed");
      malformed.initCause(e);
      throw malformed;
    }
  }
}
