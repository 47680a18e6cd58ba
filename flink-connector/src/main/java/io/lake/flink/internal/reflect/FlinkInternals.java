package io.lake.flink.internal.reflect;

import io.lake.LakeException;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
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
 * Looks inside Flink's transformations and operators, and sets their private fields. A
 * transformation that is changed in place keeps its id in savepoints, and stays shared with other
 * sinks.
 */
public final class FlinkInternals {
  private FlinkInternals() {}

  public static boolean has(Object owner, String name) {
    return find(owner, name).isPresent();
  }

  public static <T> @Nullable T get(Object owner, String name, Class<T> type) {
    try {
      return type.cast(open(owner, name).get(owner));
    } catch (ReflectiveOperationException | ClassCastException e) {
      throw unknown(owner, e);
    }
  }

  public static void set(Object owner, String name, Object value) {
    try {
      open(owner, name).set(owner, value);
    } catch (ReflectiveOperationException | IllegalArgumentException e) {
      throw unknown(owner, e);
    }
  }

  /** Gives a step another factory, which chains as the old one did. */
  public static void replaceFactory(
      Transformation<?> step, StreamOperatorFactory<?> old, StreamOperatorFactory<?> factory) {
    factory.setChainingStrategy(old.getChainingStrategy());
    set(step, "operatorFactory", factory);
  }

  /** The operator of a step that was given one ready made. */
  public static Optional<Object> operatorOf(Transformation<?> step) {
    return step instanceof OneInputTransformation<?, ?> one
            && one.getOperatorFactory() instanceof SimpleOperatorFactory<?> factory
        ? Optional.of(factory.getOperator())
        : Optional.empty();
  }

  /** The simple name of that operator's class, which may not be in every Flink; else empty. */
  public static String classOf(Transformation<?> step) {
    return operatorOf(step).map(operator -> operator.getClass().getSimpleName()).orElse("");
  }

  /**
   * Finds objects however deeply Flink or a user has wrapped them. All of an operator is sent to
   * the cluster by Java serialization, so that reaches them.
   */
  public static <T> List<T> partsOf(@Nullable Object whole, Class<T> type) {
    List<T> parts = new ArrayList<>();
    try (ObjectOutputStream watcher =
        new ObjectOutputStream(OutputStream.nullOutputStream()) {
          {
            enableReplaceObject(true);
          }

          @Override
          protected Object replaceObject(Object part) {
            if (type.isInstance(part)) {
              parts.add(type.cast(part));
            }
            return part;
          }
        }) {
      watcher.writeObject(whole);
    } catch (IOException notSerializable) {
      // Flink refuses such a job when it is submitted, and names the operator.
    }
    return parts;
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
