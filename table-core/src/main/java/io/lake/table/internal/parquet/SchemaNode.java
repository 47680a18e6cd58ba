package io.lake.table.internal.parquet;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.data.Schemas.ColumnException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Type;

/**
 * A group or a column of a Parquet schema.
 *
 * @param definition the definition level of a value that is present at this node
 * @param repetition the repeated nodes from the root to this one, inclusive
 * @param column the position among the file's columns, or -1 for a group
 */
record SchemaNode(
    SchemaElement element,
    List<String> path,
    int definition,
    int repetition,
    int column,
    List<SchemaNode> children) {

  /** Builds the tree from a footer's depth-first list. */
  static SchemaNode parse(List<SchemaElement> elements) {
    Parser parser = new Parser(elements.iterator());
    SchemaElement root = parser.next();
    List<SchemaNode> children = parser.children(root, List.of(), 0, 0);
    if (parser.elements.hasNext()) {
      throw new MalformedDataException("the schema has fields that belong to no group");
    }
    return new SchemaNode(root, List.of(), 0, 0, -1, children);
  }

  String name() {
    return element.getName();
  }

  /** The quoted path, for messages. */
  String label() {
    return Text.quote(String.join(".", path));
  }

  boolean isLeaf() {
    return column >= 0;
  }

  boolean isRepeated() {
    return element.getRepetition_type() == FieldRepetitionType.REPEATED;
  }

  SchemaNode child(int index) {
    return children.get(index);
  }

  Optional<SchemaNode> child(String name) {
    List<SchemaNode> found = children.stream().filter(child -> child.name().equals(name)).toList();
    if (found.size() > 1) {
      throw found.get(0).unsupported("appears more than once");
    }
    return found.stream().findFirst();
  }

  Stream<SchemaNode> leaves() {
    List<SchemaNode> leaves = new ArrayList<>();
    collectLeaves(leaves);
    return leaves.stream();
  }

  private void collectLeaves(List<SchemaNode> leaves) {
    if (isLeaf()) {
      leaves.add(this);
    }
    for (SchemaNode child : children) {
      child.collectLeaves(leaves);
    }
  }

  /** The bytes in a plain value, counting a boolean as one; zero if each value has a length. */
  int width() {
    return switch (element.getType()) {
      case BOOLEAN -> 1;
      case INT32, FLOAT -> 4;
      case INT64, DOUBLE -> 8;
      case INT96 -> 12;
      case BYTE_ARRAY -> 0;
      case FIXED_LEN_BYTE_ARRAY -> element.getType_length();
    };
  }

  /**
   * Whether another file's field has the same name, type and layout, at every depth. Ids are only
   * in the footer, and do not count.
   */
  boolean isSameAs(SchemaNode other) {
    return element.deepCopy().setField_id(0).equals(other.element.deepCopy().setField_id(0))
        && IntStream.range(0, children.size()).allMatch(i -> child(i).isSameAs(other.child(i)));
  }

  LakeException unsupported(String problem) {
    return new ColumnException(
        path.get(0), "Parquet column " + label() + " " + problem, "write it differently");
  }

  private static final class Parser {
    private final Iterator<SchemaElement> elements;
    private int columns;

    Parser(Iterator<SchemaElement> elements) {
      this.elements = elements;
    }

    SchemaElement next() {
      if (!elements.hasNext()) {
        throw new MalformedDataException("the schema ends inside a group");
      }
      return elements.next();
    }

    List<SchemaNode> children(
        SchemaElement group, List<String> path, int definition, int repetition) {
      List<SchemaNode> children = new ArrayList<>();
      for (int i = 0; i < group.getNum_children(); i++) {
        children.add(node(next(), path, definition, repetition));
      }
      return List.copyOf(children);
    }

    SchemaNode node(
        SchemaElement element, List<String> parent, int parentDefinition, int parentRepetition) {
      List<String> path = Stream.concat(parent.stream(), Stream.of(element.getName())).toList();
      Limits.checkDepth(path.size());
      FieldRepetitionType kind = element.getRepetition_type();
      boolean leaf = element.getNum_children() <= 0;
      if (kind == null || (leaf && !hasValidType(element))) {
        throw new MalformedDataException(
            "the field " + Text.quote(element.getName()) + " has no valid type");
      }
      int definition = parentDefinition + (kind == FieldRepetitionType.REQUIRED ? 0 : 1);
      int repetition = parentRepetition + (kind == FieldRepetitionType.REPEATED ? 1 : 0);
      int column = leaf ? columns++ : -1;
      return new SchemaNode(
          element,
          path,
          definition,
          repetition,
          column,
          children(element, path, definition, repetition));
    }

    private static boolean hasValidType(SchemaElement element) {
      return element.getType() == Type.FIXED_LEN_BYTE_ARRAY
          ? element.getType_length() > 0 && element.getType_length() <= Limits.BYTES
          : element.isSetType();
    }
  }
}
