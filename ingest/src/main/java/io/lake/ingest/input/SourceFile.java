package io.lake.ingest.input;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.storage.Storage.InputFile;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.math.BigInteger;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * One input file.
 *
 * @param directory the source directory, or the directory of a source that is one file
 * @param path the path below that directory
 * @param length when it was listed; whatever is added later is not read
 */
public record SourceFile(TableLocation directory, String path, long length, long modified)
    implements RecordSource {
  private static final String NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__";

  /**
   * A file, or a directory's files at any depth in name order, except those named {@code .*} or
   * {@code _*}.
   */
  public static List<SourceFile> list(String source, Map<String, String> storageSettings)
      throws IOException {
    TableLocation location = new TableLocation(source, storageSettings);
    Storage storage = location.open();
    List<SourceFile> files = new ArrayList<>();
    if (!storage.list("").isEmpty()
        || (location.scheme().equals("file") && Files.isDirectory(Path.of(location.path())))) {
      collect(location, storage, "", files);
      return files;
    }
    String parent = location.path().substring(0, location.path().lastIndexOf('/') + 1);
    TableLocation directory = new TableLocation(parent, storageSettings);
    if (!directory.open().exists(location.name())) {
      throw new LakeException("The source " + location + " does not exist.");
    }
    if (!location.scheme().equals("file")) {
      return directory.open().list("").stream()
          .filter(child -> child.name().equals(location.name()))
          .map(child -> new SourceFile(directory, child.name(), child.length(), child.modified()))
          .toList();
    }
    BasicFileAttributes file =
        Files.readAttributes(Path.of(location.path()), BasicFileAttributes.class);
    if (!file.isRegularFile()) {
      throw new LakeException(
          "The source " + location + " is a pipe or a device. Save its content to a file first.");
    }
    return List.of(
        new SourceFile(
            directory, location.name(), file.size(), file.lastModifiedTime().toMillis()));
  }

  @Override
  public Records open(InputSettings settings) throws IOException {
    return RecordFiles.open(this, settings);
  }

  InputStream content(long bytes) throws IOException {
    return new InputFileStream(directory.open().open(path), bytes);
  }

  BufferedInputStream buffered() throws IOException {
    return new BufferedInputStream(content(length), 1 << 16);
  }

  /** Identifies the file's first bytes. */
  public String digest(long bytes) throws IOException {
    try (InputStream content = content(bytes)) {
      return requireNonNull(digests(content, new TreeSet<>(List.of(bytes))).get(bytes));
    }
  }

  /**
   * The {@link #digest} at each of these lengths that the file reaches.
   *
   * @param unpacked whether to take what a packed file holds; any other file then reaches none
   */
  public Map<Long, String> digests(SortedSet<Long> lengths, boolean unpacked) throws IOException {
    if (unpacked) {
      return unpacked(plain -> digests(plain, lengths), Map.of());
    }
    return digests(content(length), lengths.headSet(length + 1));
  }

  private interface Reading<T> {
    T from(InputStream content) throws IOException;
  }

  /** Reads what a packed file holds. Gives the other value if it is not packed, or not whole. */
  private <T> T unpacked(Reading<T> reading, T otherwise) throws IOException {
    try (InputFileStream bytes = new InputFileStream(directory.open().open(path), length)) {
      BufferedInputStream stored = new BufferedInputStream(bytes);
      try (InputStream plain = Compression.unpack(stored)) {
        return plain.equals(stored) ? otherwise : reading.from(plain);
      } catch (IOException e) {
        if (bytes.hasFailed()) {
          throw e;
        }
        // Whoever reads its rows will say so, if it is damaged and not still being written.
        return otherwise;
      }
    }
  }

  /** Whether this holds nothing but the start of another file, as it is or packed. */
  public boolean isCopyOf(SourceFile other) throws IOException {
    if (length <= other.length && digest(length).equals(other.digest(length))) {
      return true;
    }
    long size =
        unpacked(plain -> plain.transferTo(OutputStream.nullOutputStream()), Long.MAX_VALUE);
    return size <= other.length
        && other.digest(size).equals(digests(new TreeSet<>(List.of(size)), true).get(size));
  }

  private static Map<Long, String> digests(InputStream content, SortedSet<Long> lengths)
      throws IOException {
    Map<Long, String> digests = new HashMap<>();
    try (content) {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      byte[] buffer = new byte[1 << 16];
      long position = 0;
      for (long end : lengths) {
        while (position < end) {
          int count = content.read(buffer, 0, (int) Math.min(buffer.length, end - position));
          if (count < 0) {
            return digests;
          }
          digest.update(buffer, 0, count);
          position += count;
        }
        digests.put(
            end, HexFormat.of().formatHex(((MessageDigest) digest.clone()).digest(), 0, 16));
      }
    } catch (NoSuchAlgorithmException | CloneNotSupportedException e) {
      throw new IllegalStateException("Every JDK has SHA-256.", e);
    }
    return digests;
  }

  /** Whether this offset, which is inside the file, cuts a line of text in two. */
  public boolean isInsideLine(long offset) throws IOException {
    try (BufferedInputStream start = buffered();
        InputFile file = directory.open().open(path)) {
      long from = Math.max(0, offset - 2);
      byte[] around = new byte[(int) (Math.min(length, offset + 2) - from)];
      file.readFully(from, around, 0, around.length);
      return RecordFiles.isPlainText(start) && cutsLine(around, (int) (offset - from));
    }
  }

  /** The same for an offset in what a packed file holds, which may be its end. */
  public boolean isInsideUnpackedLine(long offset) throws IOException {
    try (BufferedInputStream content = buffered();
        InputStream plain = Compression.unpack(content)) {
      int before = (int) Math.min(offset, 2);
      plain.skipNBytes(offset - before);
      byte[] around = plain.readNBytes(before + 2);
      return around.length > before && cutsLine(around, before);
    }
  }

  private static boolean cutsLine(byte[] around, int at) {
    // UTF-16 has a zero beside each line break.
    String before = new String(around, 0, at, US_ASCII).replace("\0", "");
    String after = new String(around, US_ASCII).substring(at).replace("\0", "");
    return !before.matches("(?s).*[\r\n]") && !after.matches("(?s)[\r\n].*");
  }

  /** Whether the directories of two paths give their files the same columns. */
  public static boolean haveSameColumns(String path, String other) {
    return columnsIn(path).equals(columnsIn(other));
  }

  /** Numbers go by their values, so that {@code part-2} comes before {@code part-10}. */
  private static int compareNames(String a, String b) {
    int i = 0;
    int j = 0;
    while (i < a.length() && j < b.length()) {
      int endA = endOfDigits(a, i);
      int endB = endOfDigits(b, j);
      boolean numbers = endA > i && endB > j;
      int order =
          numbers
              ? new BigInteger(a.substring(i, endA)).compareTo(new BigInteger(b.substring(j, endB)))
              : a.charAt(i) - b.charAt(j);
      if (order != 0) {
        return order;
      }
      i = numbers ? endA : i + 1;
      j = numbers ? endB : j + 1;
    }
    return i == a.length() && j == b.length() ? a.compareTo(b) : i == a.length() ? -1 : 1;
  }

  private static int endOfDigits(String text, int from) {
    int end = from;
    while (end < text.length() && text.charAt(end) >= '0' && text.charAt(end) <= '9') {
      end++;
    }
    return end;
  }

  private static void collect(
      TableLocation root, Storage storage, String directory, List<SourceFile> files)
      throws IOException {
    List<Storage.Child> children = new ArrayList<>(storage.list(directory));
    children.sort(Comparator.comparing(Storage.Child::name, SourceFile::compareNames));
    for (Storage.Child child : children) {
      if (child.name().equals(".hoodie") || child.name().equals("_delta_log")) {
        throw new LakeException(
            root
                + "/"
                + directory
                + " is a table, whose files also hold old and deleted rows."
                + " Give the table itself as the source, or a source that does not contain it.");
      }
      if (child.name().startsWith(".") || child.name().startsWith("_")) {
        continue;
      }
      if (child.directory()) {
        collect(root, storage, directory + child.name() + "/", files);
      } else {
        files.add(new SourceFile(root, directory + child.name(), child.length(), child.modified()));
      }
    }
  }

  /** The columns that Hive-style directories, {@code name=value}, give every row of the file. */
  Map<String, @Nullable String> directoryColumns() {
    return columnsIn(path);
  }

  private static Map<String, @Nullable String> columnsIn(String path) {
    Map<String, @Nullable String> columns = new LinkedHashMap<>();
    String[] segments = path.split("/", -1);
    for (int i = 0; i < segments.length - 1; i++) {
      int equals = segments[i].indexOf('=');
      if (equals > 0) {
        String value = segments[i].substring(equals + 1);
        columns.put(
            unescape(segments[i].substring(0, equals)),
            value.equals(NULL_PARTITION) ? null : unescape(value));
      }
    }
    return columns;
  }

  /** Decodes the escapes of a URL, and leaves any other percent sign. */
  static String unescape(String text) {
    return URLDecoder.decode(
        text.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), UTF_8);
  }

  @Override
  public String toString() {
    return directory.path().replaceFirst("/$", "") + "/" + path;
  }
}
