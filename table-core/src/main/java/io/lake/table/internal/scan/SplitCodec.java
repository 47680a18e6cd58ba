package io.lake.table.internal.scan;

import io.lake.LakeException;
import io.lake.table.internal.journal.Fields;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.merge.VisibleCommits;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.TableDefinition;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** The bytes of a split. Checkpoints hold them, so every released version must stay readable. */
public final class SplitCodec {
  private static final int VERSION = 2;

  private SplitCodec() {}

  public static byte[] encode(ScanSplit split) {
    DatumOutput out = new DatumOutput();
    out.writeLong(VERSION);
    Fields.writeList(out, split.groups(), SplitCodec::writeGroup);
    writeOptional(out, split.rules().orderingColumn(), SplitCodec::writeSchema);
    writeOptional(out, split.rules().commits(), SplitCodec::writeCommits);
    writeOptional(out, split.after(), Fields::writeTime);
    writeOptional(out, split.deletes(), SplitCodec::writeDeletes);
    writeOptional(out, split.keys(), (o, keys) -> writeStrings(o, keys.stream().sorted().toList()));
    writeOptional(out, split.keyColumn(), DatumOutput::writeString);
    Fields.writeList(out, split.ranges(), SplitCodec::writeRange);
    out.writeLong(split.lane());
    out.writeLong(split.lanes());
    writeOptional(out, split.former(), SplitCodec::writeFormer);
    writeOptional(out, split.spelling(), SplitCodec::writeTable);
    writeOptional(out, split.order(), SplitCodec::writeStrings);
    Fields.appendChecksum(out);
    return out.toByteArray();
  }

  /** Throws a {@link LakeException} if the bytes are damaged or of a later version. */
  public static ScanSplit decode(byte[] content) {
    try {
      DatumInput in = Fields.checked(content);
      boolean first = Fields.readVersion(in, VERSION, "a stored split") == 1;
      return new ScanSplit(
          Fields.readList(in, SplitCodec::readGroup),
          new MergeRules(
              readOptional(in, SplitCodec::readSchema), readOptional(in, SplitCodec::readCommits)),
          readOptional(in, Fields::readTime),
          readOptional(in, SplitCodec::readDeletes),
          readOptional(in, i -> Set.copyOf(readStrings(i))),
          readOptional(in, DatumInput::readString),
          Fields.readList(in, SplitCodec::readRange),
          in.readInt(),
          in.readInt(),
          first ? null : readOptional(in, SplitCodec::readFormer),
          first ? null : readOptional(in, SplitCodec::readTable),
          first ? null : readOptional(in, SplitCodec::readStrings));
    } catch (MalformedDataException e) {
      throw new LakeException(
          "A stored split is damaged: " + e.getMessage() + ". Start the read again.", e);
    }
  }

  private static void writeGroup(DatumOutput out, GroupRead read) {
    writeSlice(out, read.slice());
    writeOptional(out, read.before(), SplitCodec::writeSlice);
    writeStrings(out, read.nullColumns());
    Fields.writeTexts(out, read.pathValues());
  }

  private static GroupRead readGroup(DatumInput in) {
    return new GroupRead(
        readSlice(in),
        readOptional(in, SplitCodec::readSlice),
        readStrings(in),
        Fields.readTexts(in));
  }

  private static void writeSlice(DatumOutput out, FileSlice slice) {
    out.writeString(slice.group().partition());
    out.writeString(slice.group().fileId());
    writeOptional(out, slice.base(), Fields::writeDataFile);
    Fields.writeList(out, slice.logs(), Fields::writeDataFile);
  }

  private static FileSlice readSlice(DatumInput in) {
    return new FileSlice(
        new FileGroupId(in.readString(), in.readString()),
        readOptional(in, Fields::readDataFile),
        Fields.readList(in, Fields::readDataFile));
  }

  private static void writeCommits(DatumOutput out, VisibleCommits commits) {
    Fields.writeTime(out, commits.archivedBefore());
    Fields.writeList(out, commits.active().stream().sorted().toList(), Fields::writeTime);
  }

  private static VisibleCommits readCommits(DatumInput in) {
    return new VisibleCommits(
        Fields.readTime(in), Set.copyOf(Fields.readList(in, Fields::readTime)));
  }

  private static void writeFormer(DatumOutput out, ScanSplit.Former former) {
    Fields.writeList(out, former.groups(), SplitCodec::writeGroup);
    writeFlag(out, former.inDeletes());
    writeOptional(out, former.through(), Fields::writeTime);
  }

  private static ScanSplit.Former readFormer(DatumInput in) {
    return new ScanSplit.Former(
        Fields.readList(in, SplitCodec::readGroup),
        readFlag(in),
        readOptional(in, Fields::readTime));
  }

  private static void writeDeletes(DatumOutput out, ScanSplit.Deletes deletes) {
    writeTable(out, deletes.table());
    writeFlag(out, deletes.namedKey());
    Fields.writeTime(out, deletes.time());
  }

  private static ScanSplit.Deletes readDeletes(DatumInput in) {
    return new ScanSplit.Deletes(readTable(in), readFlag(in), Fields.readTime(in));
  }

  private static void writeTable(DatumOutput out, TableDefinition table) {
    out.writeString(table.name());
    writeFlag(out, table.type() == TableDefinition.Type.MERGE_ON_READ);
    writeSchema(out, table.schema());
    writeStrings(out, table.keyFields());
    writeStrings(out, table.partitionFields());
    writeOptional(out, table.orderingField(), DatumOutput::writeString);
    writeFlag(out, table.indexScope() == TableDefinition.IndexScope.GLOBAL);
    writeFlag(out, table.hiveStyle());
    writeFlag(out, table.escapePartitions());
  }

  private static TableDefinition readTable(DatumInput in) {
    return new TableDefinition(
        in.readString(),
        readFlag(in) ? TableDefinition.Type.MERGE_ON_READ : TableDefinition.Type.COPY_ON_WRITE,
        readSchema(in),
        readStrings(in),
        readStrings(in),
        readOptional(in, DatumInput::readString),
        readFlag(in) ? TableDefinition.IndexScope.GLOBAL : TableDefinition.IndexScope.PARTITION,
        readFlag(in),
        readFlag(in));
  }

  private static void writeRange(DatumOutput out, ScanRequest.Range range) {
    writeSchema(out, range.column());
    writeOptional(out, range.min(), (o, bound) -> o.writeBytes(Bytes.of(bound)));
    writeOptional(out, range.max(), (o, bound) -> o.writeBytes(Bytes.of(bound)));
  }

  private static ScanRequest.Range readRange(DatumInput in) {
    return new ScanRequest.Range(
        readSchema(in),
        readOptional(in, i -> i.readBytes(new Bytes()).copy()),
        readOptional(in, i -> i.readBytes(new Bytes()).copy()));
  }

  private static void writeSchema(DatumOutput out, Schema schema) {
    out.writeString(schema.toString());
  }

  private static Schema readSchema(DatumInput in) {
    return Schemas.parseRecord(in.readString());
  }

  private static void writeStrings(DatumOutput out, List<String> strings) {
    Fields.writeList(out, strings, DatumOutput::writeString);
  }

  private static List<String> readStrings(DatumInput in) {
    return Fields.readList(in, DatumInput::readString);
  }

  private static void writeFlag(DatumOutput out, boolean flag) {
    out.writeByte(flag ? 1 : 0);
  }

  private static boolean readFlag(DatumInput in) {
    return in.readByte() != 0;
  }

  private static <T> void writeOptional(
      DatumOutput out, @Nullable T value, BiConsumer<DatumOutput, T> writer) {
    writeFlag(out, value != null);
    if (value != null) {
      writer.accept(out, value);
    }
  }

  private static <T> @Nullable T readOptional(DatumInput in, Function<DatumInput, T> reader) {
    return readFlag(in) ? reader.apply(in) : null;
  }
}
