package io.lake.table.internal.write;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.internal.parquet.ParquetFiles;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;

/** A log file taken apart with Avro's own decoder and parquet-java, and none of Lake's readers. */
record ParsedLog(
    List<GenericRecord> rows, List<String> deletedKeys, int avroBlocks, int parquetBlocks) {

  static ParsedLog of(byte[] content, InstantTime instant, String partition) throws IOException {
    List<GenericRecord> rows = new ArrayList<>();
    List<String> deletedKeys = new ArrayList<>();
    int avroBlocks = 0;
    int parquetBlocks = 0;
    ByteBuffer in = ByteBuffer.wrap(content);
    while (in.hasRemaining()) {
      assertThat(deletedKeys).as("deletes come last").isEmpty();
      assertThat(take(in, 6)).asString(UTF_8).isEqualTo("#HUDI#");
      long length = in.getLong();
      long end = in.position() + length;
      assertThat(in.getInt()).isEqualTo(1);
      int type = in.getInt();
      Map<Integer, String> headers = new HashMap<>();
      for (int n = in.getInt(); n > 0; n--) {
        headers.put(in.getInt(), new String(take(in, in.getInt()), UTF_8));
      }
      assertThat(headers.get(0)).isEqualTo(instant.text());
      ByteBuffer block = ByteBuffer.wrap(take(in, (int) in.getLong()));
      if (type == 5) {
        rows.addAll(readParquet(take(block, block.remaining())));
        parquetBlocks++;
      } else if (type == 3) {
        assertThat(block.getInt()).isEqualTo(3);
        readRows(block, new Schema.Parser().parse(headers.get(2)), rows);
        avroBlocks++;
      } else {
        assertThat(type).isEqualTo(1);
        assertThat(block.getInt()).isEqualTo(3);
        readDeletes(take(block, block.getInt()), partition, deletedKeys);
      }
      assertThat(block.remaining()).isZero();
      assertThat(in.getInt()).isZero();
      assertThat(in.getLong()).isEqualTo(length + 6);
      assertThat((long) in.position()).isEqualTo(end);
    }
    return new ParsedLog(rows, deletedKeys, avroBlocks, parquetBlocks);
  }

  private static List<GenericRecord> readParquet(byte[] content) throws IOException {
    Path file = Files.write(Files.createTempFile("block", null), content);
    try {
      return ParquetFiles.readWithParquetJava(file);
    } finally {
      Files.delete(file);
    }
  }

  private static void readRows(ByteBuffer block, Schema schema, List<GenericRecord> rows)
      throws IOException {
    GenericDatumReader<GenericRecord> reader = new GenericDatumReader<>(schema);
    for (int n = block.getInt(); n > 0; n--) {
      BinaryDecoder row = DecoderFactory.get().binaryDecoder(take(block, block.getInt()), null);
      rows.add(reader.read(null, row));
      assertThat(row.isEnd()).isTrue();
    }
  }

  private static void readDeletes(byte[] datum, String partition, List<String> keys)
      throws IOException {
    BinaryDecoder in = DecoderFactory.get().binaryDecoder(datum, null);
    for (long n = in.readArrayStart(); n > 0; n = in.arrayNext()) {
      for (long i = 0; i < n; i++) {
        assertThat(in.readIndex()).isEqualTo(1);
        keys.add(in.readString());
        assertThat(List.of(in.readIndex(), in.readString(), in.readIndex(), in.readInt()))
            .isEqualTo(List.of(1, partition, 2, 0));
      }
    }
    assertThat(in.isEnd()).isTrue();
  }

  private static byte[] take(ByteBuffer in, int length) {
    byte[] bytes = new byte[length];
    in.get(bytes);
    return bytes;
  }
}
