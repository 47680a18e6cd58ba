package io.lake.flink.internal.sink;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.table.spi.common.Threads;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.UUID;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.jobgraph.tasks.TaskOperatorEventGateway;
import org.apache.flink.runtime.operators.coordination.CoordinationResponse;
import org.apache.flink.streaming.api.operators.collect.CollectCoordinationResponse;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.SerializedValue;

/**
 * Calls the coordinator from any of the sink's tasks. Requests are used and not operator events,
 * which reach only the operator that carries the coordinator and are held back during checkpoints.
 */
final class OwnerClient {
  private final TaskOperatorEventGateway gateway;
  private final OperatorID coordinator;

  OwnerClient(Environment task, String coordinatorUid) {
    gateway = task.getOperatorCoordinatorEventGateway();
    coordinator = FlinkCompatibility.operatorId(coordinatorUid);
  }

  /** Blocks until the coordinator answers. */
  @SuppressWarnings("unchecked") // The coordinator answers each request with its own type.
  <A extends Serializable> A call(Requests.Request<A> request) throws IOException {
    Requests.Reply reply = deserialize(exchange(InstantiationUtil.serializeObject(request)));
    if (reply.failure() instanceof LakeException refusal) {
      throw Failures.forFlink(refusal);
    }
    if (reply.failure() != null) {
      throw new IOException("The table's coordinator failed: " + reply.failure(), reply.failure());
    }
    return (A) requireNonNull(reply.answer());
  }

  private byte[] exchange(byte[] request) throws IOException {
    UUID id = UUID.randomUUID();
    ByteArrayOutputStream reply = new ByteArrayOutputStream();
    int sent = 0;
    while (true) {
      Requests.Part part =
          sent < request.length ? Requests.Part.of(request, sent) : Requests.Part.NONE;
      Requests.Call call = new Requests.Call(id, sent == 0, part);
      sent += part.bytes().length;
      Requests.Part received =
          unwrap(
              Threads.await(
                  gateway.sendRequestToCoordinator(coordinator, new SerializedValue<>(call))));
      reply.writeBytes(received.bytes());
      if (received.last()) {
        return reply.toByteArray();
      }
    }
  }

  /**
   * Flink reads responses with its own class loader, so ours travel as bytes in one of its classes.
   */
  static CoordinationResponse wrap(Requests.Part part) {
    try {
      DataOutputSerializer out = new DataOutputSerializer(256);
      BytePrimitiveArraySerializer.INSTANCE.serialize(InstantiationUtil.serializeObject(part), out);
      return new CollectCoordinationResponse("", 0, List.of(out.getCopyOfBuffer()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Requests.Part unwrap(CoordinationResponse response) throws IOException {
    return deserialize(
        ((CollectCoordinationResponse) response)
            .getResults(BytePrimitiveArraySerializer.INSTANCE)
            .get(0));
  }

  @SuppressWarnings(
      "TypeParameterUnusedInFormals") // Both ends are Lake's, and know what they send.
  static <T> T deserialize(byte[] bytes) throws IOException {
    try {
      return InstantiationUtil.deserializeObject(bytes, OwnerClient.class.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw new IOException("The JobManager and the TaskManagers do not have the same jars.", e);
    }
  }
}
