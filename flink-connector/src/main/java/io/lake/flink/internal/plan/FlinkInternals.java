package io.lake.flink.internal.plan;

import io.lake.LakeException;
import java.lang.reflect.Field;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.FlinkVersion;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperatorFactory;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.jspecify.annotations.Nullable;

/**
 * Reflective access to the private fields of Flink's transformations and operators. A
 * transformation that is changed in place keeps its id in savepoints, and stays shared with other
 * sinks.
 */
final class FlinkInternals {
  private FlinkInternals() {}

  static boolean has(Object owner, String name) {
    return find(owner, name).isPresent();
  }

  static <T> @Nullable T get(Object owner, String name, Class<T> type) {
    try {
      return type.cast(open(owner, name).get(owner));
    } catch (ReflectiveOperationException | ClassCastException e) {
      throw unknown(owner, e);
    }
  }

  static void set(Object owner, String name, Object value) {
    try {
      open(owner, name).set(owner, value);
    } catch (ReflectiveOperationException | IllegalArgumentException e) {
      throw unknown(owner, e);
    }
  }

  /** Gives a step another factory, which chains as the old one did. */
  static void replaceFactory(
      Transformation<?> step, StreamOperatorFactory<?> old, StreamOperatorFactory<?> factory) {
    factory.setChainingStrategy(old.getChainingStrategy());
    set(step, "operatorFactory", factory);
  }

  /** The operator of a step that was given one ready made. */
  static Optional<Object> operatorOf(Transformation<?> step) {
    return step instanceof OneInputTransformation<?, ?> one
            && one.getOperatorFactory() instanceof SimpleOperatorFactory<?> factory
        ? Optional.of(factory.getOperator())
        : Optional.empty();
  }

  private static Field open(Object owner, String name) throws NoSuchFieldException {
    Field field = find(owner, name).orElseThrow(() -> new NoSuchFieldException(name));
    field.setAccessible(true);
    return field;
  }

  private static Optional<Field> find(Object owner, String name) {
    return Stream.<Class<?>>iterate(owner.getClass(), Objects::nonNull, Class::getSuperclass)
        .flatMap(type -> Stream.of(type.getDeclaredFields()))
        .filter(field -> field.getName().equals(name))
        .findFirst();
  }

  private static LakeException unknown(Object owner, Exception cause) {
    return new LakeException(
        "Lake does not know the "
            + owner.getClass().getSimpleName()
            + " of Flink "
            + FlinkVersion.current()
            + ", which this job needs. Use a Flink that Lake supports.",
        cause);
  }
}
