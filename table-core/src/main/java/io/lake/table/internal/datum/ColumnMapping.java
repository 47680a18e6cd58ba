package io.lake.table.internal.datum;

import static java.util.Objects.requireNonNull;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.Schemas;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Carries a writer's rows into a schema that has changed since, or of which the writer knows only a
 * part. Unlike a {@link Projection} it follows renamed columns, and omits those that the writer
 * does not know. Not thread-safe.
 */
public final class ColumnMapping {
  /** Writes a given value, with what its writer does not know taken from the stored one. */
  private interface Overlay {
    void write(DatumInput given, @Nullable DatumInput stored, DatumOutput out);
  }

  private final Schema to;

  /** For each column of the target; null where the writer has none. */
  private final Schema.@Nullable Field[] sources;

  private final @Nullable Overlay[] overlays;
  private final boolean unchanged;
  private final boolean lacksAny;
  private final Cells source;
  private final Cells target;
  private final DatumOutput out = new DatumOutput();
  private final Bytes view = new Bytes();
  private final Bytes omitted;

  /** Refuses a column whose type the target cannot hold. */
  public ColumnMapping(Schema from, Schema to) {
    this.to = to;
    Map<String, Schema.Field> known = ColumnHistory.byId(from);
    int columns = to.getFields().size();
    sources = new Schema.Field[columns];
    overlays = new Overlay[columns];
    boolean same = from.getFields().size() == columns;
    boolean lacks = false;
    for (Schema.Field column : to.getFields()) {
      Schema.Field given = known.get(ColumnHistory.idOf(column));
      sources[column.pos()] = given;
      if (given != null) {
        overlays[column.pos()] = overlay(given.schema(), column.schema(), Schemas.nameOf(column));
      }
      same &=
          given != null
              && given.pos() == column.pos()
              && Conversion.sameEncoding(given.schema(), column.schema());
      lacks |= given == null || lacksFields(given.schema(), column.schema());
    }
    unchanged = same;
    lacksAny = lacks;
    source = new Cells(from);
    target = new Cells(to);
    omitted = Bytes.of(new byte[(columns + 7) / 8]);
  }

  /** Whether a row is one of the target as it is. */
  public boolean changesNothing() {
    return unchanged;
  }

  /** Whether the target has a column or a nested field that the writer does not know. */
  public boolean lacksAny() {
    return lacksAny;
  }

  /** Whether the writer has a column of the target. */
  public boolean knows(int column) {
    return sources[column] != null;
  }

  /** The target's columns and nested fields that the writer knows. */
  public Schema knownPart() {
    List<Schema.Field> columns = new ArrayList<>();
    for (Schema.Field column : to.getFields()) {
      Schema.Field given = sources[column.pos()];
      if (given != null) {
        columns.add(
            new Schema.Field(
                column,
                lacksFields(given.schema(), column.schema()) ? given.schema() : column.schema()));
      }
    }
    return Schemas.withFields(to, columns);
  }

  /**
   * A row's values in the target's places and types, valid until the next call.
   *
   * @param left a bit for each of its own columns that the row omits
   * @param stored the row that it is to replace, in the target's schema
   */
  public Cells apply(Bytes row, Bytes left, @Nullable Cells stored) {
    if (unchanged) {
      return target.wrap(row, left);
    }
    source.wrap(row, left);
    out.clear();
    Arrays.fill(omitted.array(), (byte) 0);
    for (int column = 0; column < sources.length; column++) {
      Schema.Field given = sources[column];
      if (given == null || !source.has(given.pos())) {
        omitted.array()[column >> 3] |= (byte) (1 << (column & 7));
      } else {
        requireNonNull(overlays[column])
            .write(source.datum(given.pos()), stored == null ? null : stored.datum(column), out);
      }
    }
    return target.wrap(out.view(view), omitted);
  }

  private static boolean lacksFields(Schema from, Schema to) {
    Schema known = Schemas.valueType(from);
    Schema all = Schemas.valueType(to);
    return switch (all.getType()) {
      case ARRAY -> lacksFields(known.getElementType(), all.getElementType());
      case MAP -> lacksFields(known.getValueType(), all.getValueType());
      case RECORD ->
          all.getFields().stream()
              .anyMatch(
                  field -> {
                    Schema.Field given = known.getField(field.name());
                    return given == null || lacksFields(given.schema(), field.schema());
                  });
      default -> false;
    };
  }

  private static Overlay overlay(Schema from, Schema to, String column) {
    Conversion plain = Conversion.of(from, to, column);
    if (!lacksFields(from, to)) {
      return (given, stored, out) -> plain.copy(given, out);
    }
    Overlay both =
        Schemas.valueType(to).getType() == Schema.Type.RECORD
            ? fields(Schemas.valueType(from), Schemas.valueType(to), column)
            : items(Schemas.valueType(from), Schemas.valueType(to), column);
    return (given, stored, out) -> {
      if (stored == null || isNull(given, from) || isNull(stored, to)) {
        plain.copy(given, out);
        return;
      }
      given.skip(from.isUnion() ? 1 : 0);
      if (to.isUnion()) {
        out.writeByte(stored.readByte());
      }
      both.write(given, stored, out);
    };
  }

  private static Overlay fields(Schema from, Schema to, String column) {
    Cells givenFields = new Cells(from);
    Cells storedFields = new Cells(to);
    List<Consumer<DatumOutput>> steps = new ArrayList<>();
    for (Schema.Field field : to.getFields()) {
      Schema.Field known = from.getField(field.name());
      if (known == null) {
        steps.add(out -> storedFields.copy(field.pos(), out));
      } else {
        Overlay value = overlay(known.schema(), field.schema(), column);
        steps.add(
            out ->
                value.write(givenFields.datum(known.pos()), storedFields.datum(field.pos()), out));
      }
    }
    return (given, stored, out) -> {
      givenFields.wrap(rest(given));
      storedFields.wrap(rest(requireNonNull(stored)));
      steps.forEach(step -> step.accept(out));
    };
  }

  /**
   * Elements have no key to match them by, so a collection keeps what is unknown only while the
   * rest of it is the same.
   */
  private static Overlay items(Schema from, Schema to, String column) {
    Conversion widen = Conversion.of(from, to, column);
    Conversion narrow = Conversion.of(to, from, column);
    RowFingerprint fingerprints = new RowFingerprint(from);
    DatumOutput known = new DatumOutput();
    return (given, stored, out) -> {
      Bytes before = rest(requireNonNull(stored));
      known.clear();
      narrow.copy(stored, known);
      if (fingerprints.of(known.view(new Bytes())).equals(fingerprints.of(rest(given)))) {
        out.writeRaw(before);
      } else {
        widen.copy(given, out);
      }
    };
  }

  private static boolean isNull(DatumInput datum, Schema type) {
    return type.isUnion() && datum.array()[datum.position()] >> 1 != Schemas.valueBranch(type);
  }

  private static Bytes rest(DatumInput in) {
    return new Bytes().set(in.array(), in.position(), in.remaining());
  }
}
