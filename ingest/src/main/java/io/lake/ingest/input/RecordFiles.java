package io.lake.ingest.input;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage.InputFile;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.zip.ZipException;

/** Opens an input file in the way that its first bytes and its name call for. */
final class RecordFiles {
  private static final Pattern CSV_NAME =
      Pattern.compile("(?is).*\\.[ct]sv(" + Compression.SUFFIX + ")?");
  private static final Pattern JSON_START = Pattern.compile("\\s*(\\{|\\[\\s*[{\\]]|$)");
  private static final Pattern JSON_NAME =
      Pattern.compile("(?is).*\\.(json|jsonl|ndjson)(" + Compression.SUFFIX + ")?");

  /** An object alone on its line and not indented, which pretty-printed JSON does not have. */
  private static final Pattern JSON_LINE = Pattern.compile("(?m)^\\{.+\\}[ \\t]*$");

  private static final String AVRO = "4f626a01";
  private static final String PARQUET = "50415231";
  private static final Map<String, String> UNREADABLE =
      Map.of(
          "504b0304", "a zip archive or an Excel workbook",
          "d0cf11e0", "an Excel workbook");

  private RecordFiles() {}

  static Records open(SourceFile file, InputSettings settings) throws IOException {
    BufferedInputStream stored = file.buffered();
    InputStream bytes = stored;
    try {
      bytes = Compression.unpack(stored);
      boolean packed = !bytes.equals(stored);
      String magic = magic(bytes);
      if (UNREADABLE.containsKey(magic)) {
        throw new LakeException(
            file
                + " is "
                + UNREADABLE.get(magic)
                + ". Save it as CSV, JSON lines, Avro or Parquet.");
      }
      // The ignored columns of a change event are inside its rows.
      List<String> ignored = settings.readsChangeEvents() ? List.of() : settings.ignored();
      Records records;
      if (magic.equals(PARQUET)) {
        records =
            TypedRecords.ofParquet(
                file, packed ? unpack(bytes) : file.directory().open().open(file.path()), ignored);
        bytes.close();
      } else if (magic.equals(AVRO)) {
        records = TypedRecords.ofAvro(file, bytes, ignored);
      } else {
        records = openText(file, new TextInput(file, bytes, settings.encoding()), settings);
      }
      if (settings.readsChangeEvents()) {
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
    // Such a file is valid UTF-8, and its names would even match.
    if (start.lines().findFirst().orElse("").indexOf(0) >= 0) {
      throw new LakeException(
          file
              + ": the first line has zero bytes, as UTF-16 does. Save the file as UTF-8"
              + (settings.encoding() == null ? ", or give --encoding UTF-16LE or UTF-16BE." : "."));
    }
    boolean json =
        start.isBlank()
            || settings.format() == SourceFormat.JSON
            || settings.readsChangeEvents()
            || JSON_NAME.matcher(file.path()).matches()
            || (!CSV_NAME.matcher(file.path()).matches() && JSON_START.matcher(start).lookingAt());
    boolean byLine =
        settings.setsBadRowsAside()
            && JSON_LINE.matcher(start).find()
            && !start.stripLeading().startsWith("[");
    return json
        ? new JsonRecords(file, text, byLine, settings.readsChangeEvents())
        : new CsvRecords(
            file,
            text,
            () -> new TextInput(file, Compression.unpack(file.buffered()), settings.encoding()),
            settings.keyColumns());
  }

  /** Words a failure of the layers below a parser: storage, compression and the character set. */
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
  static boolean isPlainText(BufferedInputStream bytes) throws IOException {
    try (InputStream content = Compression.unpack(bytes)) {
      return content.equals(bytes) && !magic(bytes).equals(AVRO) && !magic(bytes).equals(PARQUET);
    }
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
      return TableLocation.of(requireNonNull(copy.getParent()).toString())
          .open()
          .open(copy.getFileName().toString());
    } finally {
      Files.delete(copy);
    }
  }
}
