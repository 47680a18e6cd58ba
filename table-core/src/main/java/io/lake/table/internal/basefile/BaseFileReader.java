package io.lake.table.internal.basefile;

import io.lake.LakeException;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.parquet.ParquetReader;
import io.lake.table.internal.parquet.RowGroupFilter;
import io.lake.table.internal.records.ParquetRecords;
import io.lake.table.internal.records.RecordBatches;
import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.storage.Storage.InputFile;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.OptionalLong;
import org.apache.avro.Schema;

/**
 * Reads base files, whoever wrote them. If a file's checksum is known, no row comes from bytes that
 * differ from those committed. A missing or broken file is a {@link DamagedFileException}.
 */
public final class BaseFileReader {
  private BaseFileReader() {}

  /**
   * Reads columns as {@link ParquetReader#rows(Schema)} does, of the rows that no filter rejects.
   */
  public static RecordBatches open(
      Storage storage, DataFile file, Schema readSchema, List<RowGroupFilter> filters)
      throws IOException {
    ParquetReader reader = openParquet(storage, file);
    try {
      return new ParquetRecords(file, reader, readSchema, filters, e -> named(storage, file, e));
    } catch (LakeException e) {
      try (reader) {
        throw named(storage, file, e);
      }
    }
  }

  /** Reads only the footer, to tell which keys the file might hold. */
  public static KeyFilter keyFilter(Storage storage, DataFile file) throws IOException {
    ParquetReader reader = openParquet(storage, file);
    try (reader) {
      return new KeyFilter(reader.metadata());
    } catch (LakeException e) {
      throw named(storage, file, e);
    }
  }

  /** Checks every byte against the checksums. A file without them must decode from end to end. */
  public static void verify(Storage storage, DataFile file) throws IOException {
    ParquetReader reader = openParquet(storage, file);
    try (reader) {
      if (file.checksum() != DataFile.UNKNOWN) {
        reader.verifyChunks();
        return;
      }
      ParquetReader.Rows rows = reader.rows(reader.schema());
      while (rows.next()) {
        // Decoding a row is the check.
      }
    } catch (LakeException e) {
      throw named(storage, file, e);
    }
  }

  /** Opens the file as plain Parquet. */
  public static ParquetReader openParquet(Storage storage, DataFile file) throws IOException {
    try {
      InputFile input = storage.open(file.path());
      if (file.checksum() == DataFile.UNKNOWN) {
        return ParquetReader.open(input);
      }
      try {
        if (input.length() != file.length()) {
          throw new MalformedDataException(
              "it has " + input.length() + " bytes instead of " + file.length());
        }
      } catch (IOException | RuntimeException e) {
        try (input) {
          throw e;
        }
      }
      return ParquetReader.open(input, OptionalLong.of(file.checksum()));
    } catch (NoSuchFileException e) {
      throw damaged(storage, file, DamagedFileException.MISSING, e);
    } catch (LakeException e) {
      throw named(storage, file, e);
    }
  }

  private static LakeException named(Storage storage, DataFile file, LakeException cause) {
    String problem = String.valueOf(cause.getMessage());
    return cause instanceof MalformedDataException
        ? damaged(storage, file, problem, cause)
        : new LakeException(
            "Table " + storage.location() + ", file " + file.path() + ": " + problem, cause);
  }

  private static LakeException damaged(
      Storage storage, DataFile file, String problem, Exception cause) {
    LakeException damaged = new DamagedFileException(storage, file.path(), problem);
    damaged.initCause(cause);
    return damaged;
  }
}
