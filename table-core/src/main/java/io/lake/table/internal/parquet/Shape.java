package io.lake.table.internal.parquet;

import io.lake.table.spi.data.Schemas;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.SchemaElement;

/**
 * The logical type of a Parquet schema node, after the format's backward-compatibility rules for
 * lists and maps.
 *
 * @param node for a list or a map, its repeated node
 * @param presence the definition level from which the value is not null; zero if it never is
 */
record Shape(Kind kind, SchemaNode node, int presence) {

  enum Kind {
    VALUE,
    ROW,
    /** A list whose repeated node is itself the element. */
    BARE_LIST,
    /** A list whose repeated node wraps the element. */
    LIST,
    MAP
  }

  /** The shape of a field of a group. */
  static Shape of(SchemaNode field) {
    return field.isRepeated() ? new Shape(Kind.BARE_LIST, field, 0) : ofOne(field);
  }

  /** The shape of one occurrence of a node. */
  private static Shape ofOne(SchemaNode node) {
    SchemaElement element = node.element();
    int presence =
        element.getRepetition_type() == FieldRepetitionType.OPTIONAL ? node.definition() : 0;
    if (node.isLeaf()) {
      return new Shape(Kind.VALUE, node, presence);
    }
    LogicalType logical = element.getLogicalType();
    ConvertedType converted = element.getConverted_type();
    if (logical == null && converted == null) {
      return new Shape(Kind.ROW, node, presence);
    }
    boolean list = converted == ConvertedType.LIST || (logical != null && logical.isSetLIST());
    boolean map =
        converted == ConvertedType.MAP
            || converted == ConvertedType.MAP_KEY_VALUE
            || (logical != null && logical.isSetMAP());
    if (!list && !map) {
      throw LeafType.unsupportedAnnotation(node);
    }
    SchemaNode repeated = node.child(0);
    if (node.children().size() != 1 || !repeated.isRepeated()) {
      throw node.unsupported("is a list or map without exactly one repeated field");
    }
    if (list) {
      return new Shape(isElement(repeated, node) ? Kind.BARE_LIST : Kind.LIST, repeated, presence);
    }
    if (repeated.children().size() != 2) {
      throw node.unsupported("is a map without a key and a value");
    }
    Shape key = of(repeated.child(0));
    if (key.kind != Kind.VALUE || !LeafType.of(key.node).isBinary()) {
      throw node.unsupported("is a map whose keys are not strings");
    }
    return new Shape(Kind.MAP, repeated, presence);
  }

  private static boolean isElement(SchemaNode repeated, SchemaNode list) {
    return repeated.children().size() != 1
        || repeated.child(0).isRepeated()
        || repeated.name().equals("array")
        || repeated.name().equals(list.name() + "_tuple");
  }

  /** A list's element, or a map's value. */
  Shape item() {
    return kind == Kind.BARE_LIST ? ofOne(node) : of(node.child(kind == Kind.MAP ? 1 : 0));
  }

  /** The Avro type that holds every value. {@code name} is the full name for a named type. */
  Schema toAvro(String name) {
    Schema type =
        switch (kind) {
          case VALUE -> LeafType.of(node).toAvro(name);
          case BARE_LIST, LIST -> Schema.createArray(item().toAvro(name));
          case MAP -> Schema.createMap(item().toAvro(name));
          case ROW ->
              Schema.createRecord(name, null, null, false, toAvroFields(name, field -> true));
        };
    return presence > 0 ? Schemas.nullable(type) : type;
  }

  /** Those of a row's fields whose names are wanted. The types of the others are not looked at. */
  List<Schema.Field> toAvroFields(String rowName, Predicate<String> wanted) {
    Set<String> names = new HashSet<>();
    List<Schema.Field> fields = new ArrayList<>();
    for (SchemaNode child : node.children()) {
      if (wanted.test(child.name())) {
        if (!names.add(child.name())) {
          throw child.unsupported("appears more than once");
        }
        fields.add(toAvroField(child, rowName + ".f" + fields.size()));
      }
    }
    return fields;
  }

  private static Schema.Field toAvroField(SchemaNode field, String typeName) {
    Schema type = of(field).toAvro(typeName);
    try {
      return new Schema.Field(
          field.name(), type, null, type.isUnion() ? Schema.Field.NULL_DEFAULT_VALUE : null);
    } catch (AvroRuntimeException e) {
      throw field.unsupported(
          "needs a name of letters, digits and underscores that does not start with a digit");
    }
  }
}
