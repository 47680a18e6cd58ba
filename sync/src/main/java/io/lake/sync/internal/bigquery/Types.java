package io.lake.sync.internal.bigquery;

import io.lake.table.spi.common.Text;
import io.lake.table.spi.sync.Column;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** The types under which BigQuery reads Parquet columns, with list inference on. */
final class Types {
  private static final Pattern NAME = Pattern.compile("[A-Za-z_][A-Za-z0-9_]{0,299}");
  private static final Pattern RESERVED =
      Pattern.compile(
          "(_TABLE_|_FILE_|_PARTITION|_ROW_TIMESTAMP|__ROOT__|_COLIDENTIFIER|_CHANGE_SEQUENCE_NUMBER|_CHANGE_TYPE|_CHANGE_TIMESTAMP).*|_object_metadata",
          Pattern.CASE_INSENSITIVE);
  private static final int MOST_LEVELS = 15;

  /** BigQuery has no way to declare a column. The message says why. */
  static final class Unsupported extends Exception {
    private static final long serialVersionUID = 1L;

    Unsupported(String reason) {
      super(reason);
    }
  }

  private Types() {}

  /** The type of a top-level column. It is always nullable, as older files may lack the column. */
  static String of(Column column, List<Column> siblings) throws Unsupported {
    if (RESERVED.matcher(column.name()).matches()) {
      throw new Unsupported("BigQuery reserves that name");
    }
    checkName(column, siblings);
    return type(column, 1);
  }

  private static void checkName(Column column, List<Column> siblings) throws Unsupported {
    if (!NAME.matcher(column.name()).matches()) {
      throw new Unsupported(
          "an external table's names have only ASCII letters, digits and '_', unlike "
              + Text.quote(column.name()));
    }
    if (siblings.stream().filter(other -> other.name().equalsIgnoreCase(column.name())).count()
        > 1) {
      throw new Unsupported(
          "BigQuery ignores case, so the name " + Text.quote(column.name()) + " is there twice");
    }
  }

  private static String type(Column column, int level) throws Unsupported {
    if (level > MOST_LEVELS) {
      throw new Unsupported("BigQuery nests at most " + MOST_LEVELS + " levels");
    }
    return switch (column.kind()) {
      case BOOLEAN -> "BOOL";
      case INT, LONG -> "INT64";
      case FLOAT, DOUBLE -> "FLOAT64";
      case DECIMAL -> decimal(column);
      case STRING, ENUM -> "STRING";
      case BYTES -> "BYTES";
      case DATE -> "DATE";
      case TIME -> "TIME";
      // BigQuery does not load a Parquet timestamp as DATETIME, whatever its zone flag says.
      case TIMESTAMP, LOCAL_TIMESTAMP -> {
        if (column.precision() > 6) {
          throw new Unsupported("BigQuery reads no timestamps in nanoseconds");
        }
        yield "TIMESTAMP";
      }
      case ARRAY -> {
        Column element = column.children().get(0);
        if (element.kind() == Column.Kind.ARRAY) {
          throw new Unsupported("BigQuery has no arrays of arrays");
        }
        yield "ARRAY<" + type(element, level) + ">";
      }
      case MAP -> "STRUCT<`key_value` ARRAY<" + struct(column.children(), level + 1) + ">>";
      case ROW -> struct(column.children(), level);
    };
  }

  private static String struct(List<Column> fields, int level) throws Unsupported {
    StringJoiner struct = new StringJoiner(", ", "STRUCT<", ">");
    for (Column field : fields) {
      checkName(field, fields);
      struct.add(Sql.name(field.name()) + " " + type(field, level + 1));
    }
    return struct.toString();
  }

  private static String decimal(Column column) throws Unsupported {
    int integerDigits = column.precision() - column.scale();
    if (integerDigits > 38 || column.scale() > 38) {
      throw new Unsupported("BigQuery's decimals have at most 38 digits on each side of the point");
    }
    return integerDigits <= 29 && column.scale() <= 9 ? "NUMERIC" : "BIGNUMERIC";
  }
}
