package io.lake.table.internal.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.storage.Storage.InputFile;
import io.lake.table.testing.RandomData;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.avro.AvroParquetReader;
import org.apache.parquet.io.LocalInputFile;

/** Whole Parquet files in memory, through Lake and through parquet-java. */
public final class ParquetFiles {
  private static final Configuration HADOOP = new Configuration(false);

  private ParquetFiles() {}

  static byte[] write(Schema schema, List<GenericRecord> rows, long rowGroupBytes)
      throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try (ParquetWriter writer = new ParquetWriter(out, ParquetLayout.of(schema), rowGroupBytes)) {
      for (GenericRecord row : rows) {
        writer.write(Bytes.of(RandomData.encode(row)));
      }
      writer.finish(Map.of());
    }
    return out.toByteArray();
  }

  static ParquetReader open(byte[] file) throws IOException {
    return ParquetReader.open(
        new InputFile() {
          @Override
          public long length() {
            return file.length;
          }

          @Override
          public void readFully(long position, byte[] target, int offset, int length) {
            System.arraycopy(file, (int) position, target, offset, length);
          }

          @Override
          public void close() {}
        });
  }

  static List<GenericRecord> read(byte[] file, Schema schema) throws IOException {
    try (ParquetReader reader = open(file)) {
      return drain(reader.rows(schema)).stream()
          .map(row -> RandomData.decode(schema, row))
          .toList();
    }
  }

  static List<byte[]> drain(ParquetReader.Rows rows) throws IOException {
    List<byte[]> all = new ArrayList<>();
    while (rows.next()) {
      all.add(rows.row().copy());
    }
    return all;
  }

  /** Passes over rows at random, seldom and often. The others must be those of a full read. */
  static void assertSkippingChangesNothing(byte[] file, Schema schema, long seed)
      throws IOException {
    Random random = new Random(seed);
    try (ParquetReader reader = open(file)) {
      List<byte[]> all = drain(reader.rows(schema));
      for (double wanted : new double[] {0, 0.02, 0.5, 0.95}) {
        RowBatches batches = reader.batches(List.of());
        FieldReader fields = reader.fields(schema.getFields());
        int row = 0;
        while (batches.next()) {
          for (int i = 0; i < batches.picks().batchSize(); i++, row++) {
            if (random.nextDouble() < wanted) {
              assertThat(fields.row(batches.picks(), i).copy())
                  .as("row %d", row)
                  .isEqualTo(all.get(row));
              assertThat(fields.row(batches.picks(), i).copy())
                  .as("row %d again", row)
                  .isEqualTo(all.get(row));
            }
          }
        }
        assertThat(row).isEqualTo(all.size());
      }
    }
  }

  public static List<GenericRecord> readWithParquetJava(Path file) throws IOException {
    List<GenericRecord> rows = new ArrayList<>();
    try (var reader =
        AvroParquetReader.<GenericRecord>builder(new LocalInputFile(file))
            .withDataModel(GenericData.get())
            .withConf(HADOOP)
            .build()) {
      for (GenericRecord row = reader.read(); row != null; row = reader.read()) {
        rows.add(row);
      }
    }
    return rows;
  }
}
