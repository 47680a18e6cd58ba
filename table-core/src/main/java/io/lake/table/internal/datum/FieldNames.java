package io.lake.table.internal.datum;

import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.data.Schemas.ColumnException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Renames a file's fields, at any depth, to valid Avro names. The data is unchanged. */
public final class FieldNames {
  private final UnaryOperator<String> naming;

  /** The copies by full name, as a record may be used twice or hold itself. */
  private final Map<String, Schema> records = new HashMap<>();

  private FieldNames(UnaryOperator<String> naming) {
    this.naming = naming;
  }

  /** Builds types whose names Avro does not check. */
  public static <T> T unchecked(Supplier<T> build) {
    NameValidator before = Schema.getNameValidator();
    Schema.setNameValidator(NameValidator.NO_VALIDATION);
    try {
      return build.get();
    } finally {
      Schema.setNameValidator(before);
    }
  }

  /**
   * A record of the columns, renamed.
   *
   * @throws ColumnException if a new name is taken
   */
  public static Schema rename(List<Schema.Field> columns, UnaryOperator<String> naming) {
    List<Schema.Field> renamed = unchecked(() -> new FieldNames(naming).fields(columns, null));
    return Schema.createRecord("row", null, "lake.file", false, renamed);
  }

  /** {@code owner} is the column that holds the fields, or null if they are columns. */
  private List<Schema.Field> fields(List<Schema.Field> fields, @Nullable String owner) {
    Map<String, String> oldNames = new HashMap<>();
    List<Schema.Field> renamed = new ArrayList<>();
    for (Schema.Field field : fields) {
      String column = owner == null ? field.name() : owner;
      String name = naming.apply(Schemas.nameOf(field));
      String subject =
          (owner == null ? "Column " : "In column " + Text.quote(owner) + ", the field ")
              + Text.quote(field.name());
      String twin = oldNames.put(name, field.name());
      if (twin != null) {
        throw new ColumnException(
            column,
            subject + " and " + Text.quote(twin) + " would both be named " + Text.quote(name),
            "rename one of the two");
      }
      Schema.Field copy = new Schema.Field(Schemas.storedName(name), type(field.schema(), column));
      copy.addAllProps(field);
      renamed.add(copy);
    }
    return renamed;
  }

  private Schema type(Schema type, String column) {
    return switch (type.getType()) {
      case UNION ->
          Schema.createUnion(type.getTypes().stream().map(branch -> type(branch, column)).toList());
      case ARRAY -> withPropsOf(type, Schema.createArray(type(type.getElementType(), column)));
      case MAP -> withPropsOf(type, Schema.createMap(type(type.getValueType(), column)));
      case RECORD -> {
        Schema copy = records.get(type.getFullName());
        if (copy == null) {
          copy = Schema.createRecord(type.getName(), null, type.getNamespace(), false);
          records.put(type.getFullName(), withPropsOf(type, copy));
          copy.setFields(fields(type.getFields(), column));
        }
        yield copy;
      }
      default -> type;
    };
  }

  private static Schema withPropsOf(Schema original, Schema copy) {
    copy.addAllProps(original);
    return copy;
  }
}
