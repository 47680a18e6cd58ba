package io.lake.table.internal.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileName;
import io.lake.table.internal.parquet.ParquetWriter;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.InstantTime;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.CRC32C;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.EncoderFactory;

/** Builds log files with Avro's own writer, including those that Lake's writer never makes. */
public final class TestLog {
  public static final Schema ROW =
      SchemaBuilder.record("row")
          .fields()
          .requiredString("id")
          .optionalLong("ts")
          .optionalString("text")
          .optionalBoolean("_hoodie_is_deleted")
          .endRecord();
  private static final Schema STORED = Schemas.withMetaColumns(ROW);

  /** A row, or a delete if it has no text. A delete with no {@code ts} always applies. */
  public record Write(String key, Long ts, String text, boolean markedDeleted) {
    public static Write row(String key, String text) {
      return new Write(key, 1L, text, false);
    }

    public byte[] datum() throws IOException {
      return encode(fill(new GenericData.Record(ROW)));
    }

    private GenericRecord fill(GenericRecord record) {
      record.put("id", key);
      record.put("ts", ts);
      record.put("text", text);
      record.put("_hoodie_is_deleted", markedDeleted);
      return record;
    }
  }

  private final ByteArrayOutputStream file = new ByteArrayOutputStream();

  public static InstantTime time(int commit) {
    return InstantTime.ofEpochMilli(1_700_000_000_000L + commit * 1000L);
  }

  public static byte[] encode(GenericRecord record) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    BinaryEncoder encoder = EncoderFactory.get().directBinaryEncoder(bytes, null);
    new GenericDatumWriter<GenericRecord>(record.getSchema()).write(record, encoder);
    return bytes.toByteArray();
  }

  public TestLog avro(int commit, List<Write> rows) throws IOException {
    return block(3, dataHeader(commit), avroContent(commit, rows));
  }

  public TestLog parquet(int commit, List<Write> rows) throws IOException {
    ByteArrayOutputStream content = new ByteArrayOutputStream();
    try (ParquetWriter writer = new ParquetWriter(content, STORED)) {
      for (Write row : rows) {
        writer.write(Bytes.of(stored(commit, row)));
      }
      writer.finish(Map.of());
    }
    return block(5, dataHeader(commit), content.toByteArray());
  }

  public TestLog deletes(int commit, List<Write> deletes) throws IOException {
    ByteArrayOutputStream datum = new ByteArrayOutputStream();
    BinaryEncoder out = EncoderFactory.get().directBinaryEncoder(datum, null);
    out.setItemCount(deletes.size());
    for (Write delete : deletes) {
      out.writeIndex(1);
      out.writeString(delete.key());
      out.writeIndex(0);
      out.writeIndex(delete.ts() == null ? 2 : 3);
      out.writeLong(delete.ts() == null ? 0 : delete.ts());
    }
    out.writeArrayEnd();
    byte[] content =
        ByteBuffer.allocate(8 + datum.size())
            .putInt(3)
            .putInt(datum.size())
            .put(datum.toByteArray())
            .array();
    return block(1, Map.of(0, time(commit).text()), content);
  }

  public TestLog block(int type, Map<Integer, String> header, byte[] content) throws IOException {
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(body);
    out.writeInt(1);
    out.writeInt(type);
    out.writeInt(header.size());
    for (Map.Entry<Integer, String> entry : new TreeMap<>(header).entrySet()) {
      byte[] text = entry.getValue().getBytes(UTF_8);
      out.writeInt(entry.getKey());
      out.writeInt(text.length);
      out.write(text);
    }
    out.writeLong(content.length);
    out.write(content);
    out.writeInt(0);
    out.writeLong(body.size() + 8L + 6);
    return raw(ByteBuffer.allocate(14).put("#HUDI#".getBytes(UTF_8)).putLong(body.size()).array())
        .raw(body.toByteArray());
  }

  public TestLog raw(byte[] bytes) {
    file.writeBytes(bytes);
    return this;
  }

  public byte[] bytes() {
    return file.toByteArray();
  }

  /** Writes the log into the root of a table, as Lake's own file or as another writer's. */
  public DataFile save(Path table, int commit, boolean withChecksum) throws IOException {
    FileName name = new FileName("g", time(commit), 1, "0-1-0");
    Files.deleteIfExists(table.resolve(name.toString()));
    Files.write(table.resolve(name.toString()), bytes());
    CRC32C checksum = new CRC32C();
    checksum.update(bytes());
    return new DataFile(
        "",
        name,
        file.size(),
        withChecksum ? checksum.getValue() : DataFile.UNKNOWN,
        DataFile.UNKNOWN);
  }

  static Map<Integer, String> dataHeader(int commit) {
    return new HashMap<>(Map.of(0, time(commit).text(), 2, STORED.toString()));
  }

  static byte[] avroContent(int commit, List<Write> rows) throws IOException {
    ByteArrayOutputStream content = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(content);
    out.writeInt(3);
    out.writeInt(rows.size());
    for (Write row : rows) {
      byte[] datum = stored(commit, row);
      out.writeInt(datum.length);
      out.write(datum);
    }
    return content.toByteArray();
  }

  private static byte[] stored(int commit, Write row) throws IOException {
    GenericRecord record = row.fill(new GenericData.Record(STORED));
    record.put(Schemas.COMMIT_TIME, time(commit).text());
    record.put(Schemas.RECORD_KEY, row.key());
    return encode(record);
  }
}
