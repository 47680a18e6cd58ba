package io.lake.replicate.database;

import io.lake.LakeException;
import io.lake.replicate.model.Shape;
import io.lake.replicate.model.TableName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A chosen table in the database's catalog.
 *
 * @param obstacle why it cannot be replicated, with the way out; null if it can
 * @param denied whether that is a privilege which the user lacks
 * @param remarks what the user should know about its replica
 */
public record SourceTable(
    TableName name, Shape shape, @Nullable String obstacle, boolean denied, List<String> remarks) {
  /** Adds the obstacles that are the same in every database. */
  public SourceTable {
    if (obstacle == null && !shape.keptNames().containsAll(shape.key())) {
      obstacle =
          "a column of its key " + shape.key() + " is left out or generated. Replicate all of them";
    } else if (obstacle == null && shape.kept().isEmpty()) {
      obstacle = "it has no column to replicate";
    }
    try {
      String unused = name.path();
    } catch (LakeException e) {
      obstacle = "its name cannot be a directory of the warehouse. Rename it";
    }
  }
}
