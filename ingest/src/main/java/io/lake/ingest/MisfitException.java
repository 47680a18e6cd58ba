package io.lake.ingest;

import io.lake.LakeException;
import java.util.Optional;
import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;

/**
 * A record that another plan may have room for. The command then plans again, so only a detached
 * job ends with this. Flink's own restart would keep the plan, and is suppressed.
 */
@ThrowableAnnotation(ThrowableType.NonRecoverableError)
final class MisfitException extends LakeException {
  private static final long serialVersionUID = 1L;

  /** What the plan lacks. */
  enum Kind {
    COLUMN,
    VALUE
  }

  final Kind kind;

  /** As the input or the plan names it. */
  final String column;

  MisfitException(Kind kind, String column, String problem) {
    super(problem + " Run the command again without -d, and it adapts to the input.");
    this.kind = kind;
    this.column = column;
  }

  static Optional<MisfitException> behind(Throwable failure) {
    // Flink's findSerializedThrowable fails on a chain that has a plain Exception in it.
    return FlinkFailures.chain(failure).stream()
        .filter(MisfitException.class::isInstance)
        .map(MisfitException.class::cast)
        .findFirst();
  }
}
