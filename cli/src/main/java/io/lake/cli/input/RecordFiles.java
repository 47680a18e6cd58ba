package io.lake.cli.input;

import io.lake.LakeException;
import io.lake.table.internal.storage.InputFile;
import io.lake.table.internal.storage.LocalStorage;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/** Opens an input file in the way that its first bytes and its name call for. */
final class RecordFiles {
  private static final int BUFFER = 1 << 16;
  private static final Pattern CSV_NAME = Pattern.compile("(?is).*\\.[ct]sv(\\.gz)?");
  private static final Pattern JSON_START = Pattern.compile("\\s*(\\{|\\[\\s*[{\\]]|$)");
  private static final Pattern JSON_NAME = Pattern.compile("(?is).*\\.(json|jsonl|ndjson)(\\.gz)?");

  /** An object alone on its line and not indented, which pretty-printed JSON does not have. */
  private static final Pattern JSON_LINE = Pattern.compile("(?m)^\\{.+\\}[ \\t]*$");

  private static final String GZIP = "1f8b";
  private static final String AVRO = "4f626a01";
  private static final String PARQUET = "50415231";
  private static final Map<String, String> UNREADABLE =
      Map.of(
          "504b0304", "a zip archive or an Excel workbook",
          "d0cf11e0", "an Excel workbook",
          "28b52ffd", "compressed with zstd",
          "fd377a58", "compressed with xz");

  private RecordFiles() {}

  static Records open(SourceFile file, InputSettings settings) throws IOException {
    InputStream bytes = new BufferedInputStream(file.content(file.length()), BUFFER);
    try {
      boolean gzipped = magic(bytes).startsWith(GZIP);
      if (gzipped) {
        bytes = new BufferedInputStream(new GZIPInputStream(bytes, BUFFER), BUFFER);
      }
      String magic = magic(bytes);
      if (UNREADABLE.containsKey(magic)) {
        throw new LakeException(
            file
                + " is "
                + UNREADABLE.get(magic)
                + ". Save it as CSV, JSON lines, Avro or Parquet, plain or gzipped.");
      }
      Records records;
      if (magic.equals(PARQUET)) {
        records =
            ParquetRecords.open(
                file, gzipped ? unpack(bytes) : file.directory().open().open(file.path()), settings.ignored());
        bytes.close();
      } else if (magic.equals(AVRO)) {
        records = AvroRecords.open(file, bytes, settings.ignored());
      } else {
        records = openText(file, new TextInput(bytes, settings.encoding()), settings);
      }
      if (settings.format() == SourceFormat.DEBEZIUM_JSON) {
        records = new DebeziumRecords(records, settings);
      }
      return DirectoryColumns.addTo(records, file.directoryColumns());
    } catch (IOException e) {
      bytes.close();
      throw unreadable(file.toString(), e);
    } catch (RuntimeException e) {
      bytes.close();
      throw e;
    }
  }

  private static Records openText(SourceFile file, TextInput text, InputSettings settings)
      throws IOException {
    String start = text.peek();
    boolean json =
        start.isBlank()
            || settings.format() == SourceFormat.JSON
            || settings.format() == SourceFormat.DEBEZIUM_JSON
            || JSON_NAME.matcher(file.path()).matches()
            || (!CSV_NAME.matcher(file.path()).matches() && JSON_START.matcher(start).lookingAt());
    boolean byLine =
        settings.setsBadRowsAside()
            && JSON_LINE.matcher(start).find()
            && !start.stripLeading().startsWith("[");
    return json
        ? new JsonRecords(file, text, byLine)
        : new CsvRecords(file, text, settings.keyColumns());
  }

  /** Words a failure of the layers below a parser: storage, gzip and the character set. */
  static LakeException unreadable(String position, IOException cause) {
    String problem =
        cause instanceof EOFException
            ? "the file ends too early. It may have been cut off while it was copied."
            : cause instanceof ZipException
                ? "the gzip data is damaged (" + cause.getMessage() + ")."
                : cause.getMessage();
    return new LakeException(position + ": " + problem, cause);
  }

  /** Whether the file is text that no compression hides. */
  static boolean isPlainText(InputStream bytes) throws IOException {
    String magic = magic(new BufferedInputStream(bytes));
    return !magic.startsWith(GZIP) && !magic.equals(AVRO) && !magic.equals(PARQUET);
  }

  private static String magic(InputStream bytes) throws IOException {
    bytes.mark(4);
    byte[] start = bytes.readNBytes(4);
    bytes.reset();
    return HexFormat.of().formatHex(start);
  }

  /** Parquet is read by position, so it needs a real file. This one goes when it is closed. */
  private static InputFile unpack(InputStream content) throws IOException {
    Path copy = Files.createTempFile("lake-", ".parquet").toAbsolutePath();
    try {
      try (OutputStream out = Files.newOutputStream(copy)) {
        content.transferTo(out);
      }
      return new LocalStorage("").open(copy.toString());
    } finally {
      Files.delete(copy);
    }
  }
}
