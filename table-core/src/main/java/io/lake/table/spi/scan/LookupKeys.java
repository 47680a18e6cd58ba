package io.lake.table.spi.scan;

import io.lake.LakeException;
import io.lake.table.internal.datum.JavaValues;
import io.lake.table.internal.datum.ScalarValues;
import io.lake.table.internal.key.ColumnValues;
import io.lake.table.internal.key.RecordKeys;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.TableDefinition;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import org.apache.avro.Schema;

/** Builds the record keys of a look-up. Not thread-safe. */
public final class LookupKeys {
  private final TableDefinition table;
  private final RecordKeys keys;

  /** Whether the table spells its keys so, only {@link TableSnapshot#lookupKeys} checks. */
  public LookupKeys(TableDefinition table) {
    this.table = table;
    this.keys = new RecordKeys(table);
  }

  /**
   * Takes a value for each key column, in order: of a type that {@link JavaValues} lists, or as
   * text.
   */
  public String recordKey(List<?> values) {
    return spell(values, ColumnValues::coerce, keys::keyOf);
  }

  /**
   * Like {@link #recordKey}, and also spells the ambiguous keys that only Hudi writes. The caller
   * must compare the columns of the rows that it finds.
   */
  public String possiblySharedKey(List<?> values) {
    return spell(values, (column, value) -> value, keys::possiblySharedKeyOf);
  }

  private String spell(
      List<?> values,
      BiFunction<Schema.Field, Object, Object> typed,
      BiFunction<Bytes, int[], Bytes> speller) {
    List<String> names = table.keyFields();
    if (values.size() != names.size() || values.stream().anyMatch(Objects::isNull)) {
      throw new LakeException(
          "A key needs one value for each of the columns "
              + String.join(", ", names)
              + ", and no null.");
    }
    DatumOutput row = new DatumOutput();
    int[] offsets = new int[table.schema().getFields().size()];
    for (int i = 0; i < names.size(); i++) {
      Schema.Field column = Schemas.column(table.schema(), names.get(i));
      offsets[column.pos()] = row.size();
      row.writeRaw(ScalarValues.encode(column, typed.apply(column, values.get(i))));
    }
    return speller.apply(row.view(new Bytes()), offsets).toString();
  }
}
