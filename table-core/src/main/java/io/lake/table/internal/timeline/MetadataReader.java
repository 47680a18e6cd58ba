package io.lake.table.internal.timeline;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.lake.LakeException;
import io.lake.table.spi.storage.Storage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;

/** Reads timeline files, Avro and the JSON of table version 6 alike, as one kind of tree. */
public final class MetadataReader {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Avro's fast reader keeps every schema that it meets for good, and each file brings its own. */
  private static final GenericData AVRO = new GenericData().setFastReaderEnabled(false);

  private MetadataReader() {}

  /** The file's record, with Hudi's field names; a missing node if the file is empty. */
  public static JsonNode read(Storage storage, String path) throws IOException {
    return parse(storage, path, storage.read(path));
  }

  /** The same for a file's content, which the history may hold. */
  public static JsonNode parse(Storage storage, String path, byte[] content) {
    if (content.length == 0) {
      return MissingNode.getInstance();
    }
    try {
      return content[0] == 'O'
          ? JSON.readTree(recordOf(content).toString())
          : JSON.readTree(content);
    } catch (IOException | RuntimeException e) {
      throw new LakeException(
          "Table %s: the timeline file %s is damaged. Put it back from a backup."
              .formatted(storage.location(), path),
          e);
    }
  }

  private static GenericRecord recordOf(byte[] container) throws IOException {
    try (DataFileStream<GenericRecord> records =
        new DataFileStream<>(
            new ByteArrayInputStream(container), new GenericDatumReader<>(null, null, AVRO))) {
      return records.next();
    }
  }
}
