package io.lake.replicate.sink;

import io.lake.LakeException;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.options.OptionParser;
import io.lake.flink.internal.options.SinkDeclaration;
import io.lake.flink.internal.sink.ExistingTable;
import io.lake.flink.internal.sink.SinkSettings;
import io.lake.flink.internal.sink.SinkTuning;
import io.lake.flink.internal.types.AvroSchemas;
import io.lake.flink.internal.types.SchemaEvolution;
import io.lake.replicate.model.Selection;
import io.lake.replicate.model.Shape;
import io.lake.replicate.model.ShapeChange;
import io.lake.replicate.model.TableName;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.ColumnRule;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.values.Values;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.avro.Schema;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Works out a replica's definition from a shape.
 *
 * @param options write options, in whose values {@code {schema}} and {@code {table}} stand for the
 *     names
 */
public record ReplicaSettings(
    TableLocation warehouse, Selection selection, Map<String, String> options)
    implements Serializable {
  /** The settings of a table that exists, with the columns that it has. */
  SinkSettings ofStored(TableName name) {
    TableDefinition table = name.in(warehouse).read(Tables::definitionToWrite).orElseThrow();
    return declare(name, AvroSchemas.toRowType(table.schema()), null, null).withDefinition(table);
  }

  /**
   * The settings of a table that has exactly a shape's columns. Refuses a stored table that no
   * change leads there from.
   *
   * @param reset stored columns that are no longer those of the same name
   */
  public SinkSettings of(TableName name, Shape shape, ShapeChange change, Set<String> reset) {
    RowType type = shape.replicaType();
    List<String> partitions = selection.partitionsOf(name);
    SinkSettings declared =
        declare(name, type, shape.replicaKey(), partitions.isEmpty() ? null : partitions);
    TableDefinition stored = declared.location().read(Tables::definitionToWrite).orElse(null);
    if (stored == null) {
      return declared;
    }
    Schema schema = stored.schema();
    for (String column : Schemas.columnNames(stored.schema())) {
      String renamed = change.renames().get(column);
      if (renamed != null
          && !renamed.equalsIgnoreCase(column)
          && Schemas.find(schema, renamed) == null) {
        schema = Values.withRenamedColumn(schema, column, renamed);
      } else if (renamed != null && !change.needsCopy()) {
        throw new LakeException(
            "Its column "
                + Text.quote(column)
                + " has changed just its case, which Hudi's readers ignore.");
      } else if (type.getFieldIndex(column) < 0 || reset.contains(column)) {
        schema = Values.withDroppedColumn(schema, column);
      }
    }
    List<String> objections = Values.objectionsToWidening(stored, schema);
    if (!objections.isEmpty()) {
      throw new LakeException("The replica cannot follow: " + objections.get(0) + ".");
    }
    TableDefinition wanted =
        declared
            .definition()
            .withSchema(withRules(AvroSchemas.of(stored.name(), type), schema, change.fills()));
    return declared.withDefinition(
        ExistingTable.reconcile(
                declared.location(),
                stored.withSchema(schema),
                wanted,
                SchemaEvolution.Source.ALTER)
            .table());
  }

  private static Schema withRules(Schema wanted, Schema stored, Map<String, String> fills) {
    List<Schema.Field> columns = new ArrayList<>();
    for (Schema.Field column : wanted.getFields()) {
      String name = Schemas.nameOf(column);
      Schema.Field old = Schemas.find(stored, name);
      columns.add(
          (old != null
                  ? ColumnRule.of(old)
                  : new ColumnRule(ColumnRule.Merge.LAST_VALUE, null, fills.get(name)))
              .applyTo(column));
    }
    return Schemas.withFields(wanted, columns);
  }

  private SinkSettings declare(
      TableName name, RowType type, @Nullable List<String> key, @Nullable List<String> partitions) {
    Map<String, String> own = new HashMap<>(options);
    own.replaceAll(
        (option, value) ->
            value.replace("{schema}", name.schema()).replace("{table}", name.table()));
    // A mirror that lacks a row is wrong, so a bad one stops its table.
    own.put(SinkTuning.BAD_ROWS.key(), "fail");
    return new SinkDeclaration(
            name.in(warehouse), type, key, partitions, OptionParser.parse(own, LakeOptions.WRITE))
        .resolve(null)
        .withoutDeleteField();
  }
}
