package io.lake.table.spi.data;

import io.lake.LakeException;

/** A column of a file cannot be read, but the others can. */
public final class ColumnException extends LakeException {
  private static final long serialVersionUID = 1L;

  private final String column;
  private final String problem;
  private final String remedy;

  /**
   * Takes the parts of the message, without full stops.
   *
   * @param column the top-level column, also if the problem is in a field inside it
   * @param remedy the way out that keeps the column
   */
  public ColumnException(String column, String problem, String remedy) {
    super(problem + ". Leave the column out, or " + remedy + ".");
    this.column = column;
    this.problem = problem;
    this.remedy = remedy;
  }

  public String column() {
    return column;
  }

  /** The message, with the words that tell how to leave the column out. */
  public String messageWith(String howToLeaveOut) {
    return problem + ". Leave the column out " + howToLeaveOut + ", or " + remedy + ".";
  }
}
