package io.lake.table.internal.journal;

import io.lake.LakeException;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileName;
import io.lake.table.internal.tombstone.TombstoneFile;
import io.lake.table.internal.write.RetractionFile;
import io.lake.table.internal.write.WrittenFile;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.table.InstantTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** The encodings that the journal and checkpointed state share. */
public final class Fields {
  private Fields() {}

  public static <T> void writeList(
      DatumOutput out, List<T> items, BiConsumer<DatumOutput, T> writer) {
    out.writeLong(items.size());
    items.forEach(item -> writer.accept(out, item));
  }

  public static <T> List<T> readList(DatumInput in, Function<DatumInput, T> reader) {
    List<T> items = new ArrayList<>();
    for (int left = in.readCount(); left > 0; left--) {
      items.add(reader.apply(in));
    }
    return items;
  }

  public static void writeTexts(DatumOutput out, Map<String, String> texts) {
    writeList(
        out,
        List.copyOf(new TreeMap<>(texts).entrySet()),
        (item, text) -> {
          item.writeString(text.getKey());
          item.writeString(text.getValue());
        });
  }

  public static Map<String, String> readTexts(DatumInput in) {
    Map<String, String> texts = new HashMap<>();
    readList(in, item -> Map.entry(item.readString(), item.readString()))
        .forEach(text -> texts.put(text.getKey(), text.getValue()));
    return texts;
  }

  public static void writeTime(DatumOutput out, InstantTime time) {
    out.writeString(time.text());
  }

  public static InstantTime readTime(DatumInput in) {
    String text = in.readString();
    try {
      return new InstantTime(text);
    } catch (LakeException e) {
      throw new MalformedDataException(Text.quote(text) + " is not an instant");
    }
  }

  public static void writeDataFile(DatumOutput out, DataFile file) {
    out.writeString(file.partition());
    out.writeString(file.name().toString());
    out.writeLong(file.length());
    out.writeLong(file.checksum());
    out.writeLong(file.records());
  }

  public static DataFile readDataFile(DatumInput in) {
    return new DataFile(
        readPath(in), readFileName(in), in.readLong(), in.readLong(), in.readLong());
  }

  public static void writeWrittenFile(DatumOutput out, WrittenFile written) {
    out.writeString(written.stagedPath());
    writeDataFile(out, written.file());
    out.writeLong(written.inserts());
    out.writeLong(written.updates());
    out.writeLong(written.deletes());
  }

  public static WrittenFile readWrittenFile(DatumInput in) {
    return new WrittenFile(
        readPath(in), readDataFile(in), in.readLong(), in.readLong(), in.readLong());
  }

  public static void writeTombstoneFile(DatumOutput out, TombstoneFile file) {
    out.writeString(file.name());
    writeTime(out, file.oldest());
    writeTime(out, file.newest());
    out.writeLong(file.length());
    out.writeLong(file.checksum());
  }

  public static TombstoneFile readTombstoneFile(DatumInput in) {
    return new TombstoneFile(
        readPath(in), readTime(in), readTime(in), in.readLong(), in.readLong());
  }

  public static void writeRetractionFile(DatumOutput out, RetractionFile file) {
    out.writeString(file.name());
    out.writeLong(file.length());
    out.writeLong(file.checksum());
  }

  public static RetractionFile readRetractionFile(DatumInput in) {
    return new RetractionFile(readPath(in), in.readLong(), in.readLong());
  }

  /** Reads a path that Lake may later move or delete, and so must lie inside the table. */
  public static String readPath(DatumInput in) {
    return insideTable(in.readString());
  }

  /** Appends a CRC-32C of everything written. */
  public static void appendChecksum(DatumOutput out) {
    out.writeFixedInt((int) Bytes.crc32c(out.array(), out.size()));
  }

  /** Checks the checksum at the end, and returns a cursor over what precedes it. */
  public static DatumInput checked(byte[] content) {
    int length = content.length - Integer.BYTES;
    if (length < 0
        || new DatumInput().reset(content, length, Integer.BYTES).readFixedInt()
            != (int) Bytes.crc32c(content, length)) {
      throw new MalformedDataException("its checksum does not match");
    }
    return new DatumInput().reset(content, 0, length);
  }

  /** Reads a format's version, and refuses one that a later release wrote. */
  public static int readVersion(DatumInput in, int newest, String what) {
    int version = in.readInt();
    if (version < 1 || version > newest) {
      throw new LakeException(
          "Cannot read version "
              + version
              + " of "
              + what
              + "; this Lake reads up to version "
              + newest
              + ". Use the Lake release that wrote it, or a later one.");
    }
    return version;
  }

  static FileName readFileName(DatumInput in) {
    String name = in.readString();
    return FileName.parse(name)
        .orElseThrow(
            () -> new MalformedDataException(Text.quote(name) + " is not a data file's name"));
  }

  static String insideTable(String path) {
    if (path.startsWith("/") || ("/" + path + "/").contains("/../")) {
      throw new MalformedDataException("the path " + Text.quote(path) + " leaves the table");
    }
    return path;
  }
}
