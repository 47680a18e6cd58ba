package io.lake.table.internal.request;

import io.lake.LakeException;
import io.lake.table.internal.journal.Fields;
import io.lake.table.internal.retention.FileSwap;
import io.lake.table.internal.retention.Retention;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.Intent;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The bytes of requests and answers: a version, the fields, and a checksum. */
final class RequestCodec {
  private static final int VERSION = 1;

  private RequestCodec() {}

  static byte[] encode(Request request) {
    DatumOutput out = begin();
    if (request instanceof Request.Statement statement) {
      out.writeString("statement");
      out.writeString(statement.tableId());
      out.writeString(statement.schema());
      writeIntent(out, statement.intent());
      Fields.writeTime(out, statement.seen());
      writeFlag(out, statement.reads());
      Fields.writeTexts(out, statement.positions());
      Fields.writeList(out, statement.files(), RowFile::write);
      Fields.writeList(out, List.copyOf(statement.partitions()), DatumOutput::writeString);
      Fields.writeList(out, statement.staged(), Fields::writeWrittenFile);
    } else if (request instanceof Request.Alter alter) {
      out.writeString("alter");
      out.writeString(alter.schema().toString());
    } else if (request instanceof Request.Swap swap) {
      out.writeString("swap");
      swap.swap().write(out);
    } else if (request instanceof Request.DropBadRows drop) {
      out.writeString("drop-bad-rows");
      Fields.writeList(
          out,
          List.copyOf(drop.lines().entrySet()),
          (item, file) -> {
            item.writeString(file.getKey());
            Fields.writeList(item, List.copyOf(file.getValue()), DatumOutput::writeString);
          });
    } else if (request instanceof Request.Savepoint savepoint) {
      out.writeString("savepoint");
      Fields.writeTime(out, savepoint.commit());
      writeFlag(out, savepoint.keep());
    } else if (request instanceof Request.Clean clean) {
      out.writeString("clean");
      out.writeLong(clean.retention().age().toMillis());
      out.writeLong(clean.retention().commits());
    } else {
      out.writeString(request instanceof Request.Compact ? "compact" : "ping");
    }
    return end(out);
  }

  static Request request(byte[] content) {
    DatumInput in = open(content);
    String kind = in.readString();
    return switch (kind) {
      case "ping" -> new Request.Ping();
      case "compact" -> new Request.Compact();
      case "clean" ->
          new Request.Clean(new Retention(Duration.ofMillis(in.readLong()), in.readInt()));
      case "savepoint" -> new Request.Savepoint(Fields.readTime(in), readFlag(in));
      case "statement" ->
          new Request.Statement(
              in.readString(),
              in.readString(),
              readIntent(in),
              Fields.readTime(in),
              readFlag(in),
              Fields.readTexts(in),
              Fields.readList(in, RowFile::read),
              Set.copyOf(Fields.readList(in, DatumInput::readString)),
              Fields.readList(in, Fields::readWrittenFile));
      case "drop-bad-rows" ->
          new Request.DropBadRows(
              Fields.readList(
                      in,
                      item ->
                          Map.entry(
                              Fields.readPath(item),
                              Set.copyOf(Fields.readList(item, DatumInput::readString))))
                  .stream()
                  .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)));
      case "alter" -> new Request.Alter(Schemas.parseRecord(in.readString()));
      case "swap" -> new Request.Swap(FileSwap.read(in));
      default -> throw unknown(kind);
    };
  }

  static byte[] encode(Answer answer) {
    DatumOutput out = begin();
    writeText(out, answer.refusal());
    Fields.writeList(out, answer.paths(), DatumOutput::writeString);
    return end(out);
  }

  static Answer answer(byte[] content) {
    DatumInput in = open(content);
    return new Answer(readText(in), Fields.readList(in, DatumInput::readString));
  }

  private static void writeIntent(DatumOutput out, Intent intent) {
    out.writeString(intent.kind().name());
    Intent.Overwrite overwrite = intent.overwrite();
    writeFlag(out, overwrite != null);
    if (overwrite != null) {
      Fields.writeTexts(out, overwrite.partition());
      writeFlag(out, overwrite.onlyWritten());
    }
    writeFlag(out, intent.wholeUpdates());
    writeText(out, intent.input());
    Fields.writeList(
        out,
        intent.traits().stream().map(Intent.Trait::name).sorted().toList(),
        DatumOutput::writeString);
  }

  private static Intent readIntent(DatumInput in) {
    return new Intent(
        named(Intent.Kind.values(), in),
        readFlag(in) ? new Intent.Overwrite(Fields.readTexts(in), readFlag(in)) : null,
        null,
        true,
        readFlag(in),
        readText(in),
        Set.copyOf(Fields.readList(in, item -> named(Intent.Trait.values(), item))));
  }

  private static <E extends Enum<E>> E named(E[] values, DatumInput in) {
    String name = in.readString();
    return Stream.of(values)
        .filter(value -> value.name().equals(name))
        .findAny()
        .orElseThrow(() -> unknown(name));
  }

  private static LakeException unknown(String word) {
    return new LakeException(
        "The running job does not know "
            + Text.quote(word)
            + " in a request. Use the job's release of Lake.");
  }

  private static void writeFlag(DatumOutput out, boolean flag) {
    out.writeByte(flag ? 1 : 0);
  }

  private static boolean readFlag(DatumInput in) {
    return in.readByte() != 0;
  }

  private static void writeText(DatumOutput out, @Nullable String text) {
    writeFlag(out, text != null);
    if (text != null) {
      out.writeString(text);
    }
  }

  private static @Nullable String readText(DatumInput in) {
    return readFlag(in) ? in.readString() : null;
  }

  private static DatumOutput begin() {
    DatumOutput out = new DatumOutput();
    out.writeLong(VERSION);
    return out;
  }

  private static byte[] end(DatumOutput out) {
    Fields.appendChecksum(out);
    return out.toByteArray();
  }

  private static DatumInput open(byte[] content) {
    DatumInput in = Fields.checked(content);
    Fields.readVersion(in, VERSION, "a request");
    return in;
  }
}
