package io.lake.flink.internal.sink;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.apache.flink.util.InstantiationUtil;
import org.jspecify.annotations.Nullable;

/**
 * The coordinator's side of {@link OwnerClient}: reassembles chunked requests, and returns replies
 * in chunks.
 */
final class OpenCalls {
  /** Well inside Flink's RPC timeout. */
  static final Duration LONGEST_CALL = Duration.ofSeconds(1);

  /** One request and its reply. Its caller makes one call at a time. */
  private static final class Exchange {
    final ByteArrayOutputStream request = new ByteArrayOutputStream();
    volatile @Nullable CompletableFuture<byte[]> reply;
    final AtomicInteger sent = new AtomicInteger();
  }

  private final Map<UUID, Exchange> exchanges = new ConcurrentHashMap<>();
  private final Function<Requests.Request<?>, CompletableFuture<? extends Serializable>> handler;

  /** The handler runs on the thread that calls {@link #handle}. */
  OpenCalls(Function<Requests.Request<?>, CompletableFuture<? extends Serializable>> handler) {
    this.handler = handler;
  }

  CompletableFuture<Requests.Part> handle(Requests.Call call) {
    Exchange exchange = call.first() ? new Exchange() : exchanges.get(call.id());
    if (exchange == null) {
      return CompletableFuture.failedFuture(
          new IllegalStateException("The job has been reset since this request was made."));
    }
    exchange.request.writeBytes(call.part().bytes());
    if (call.part().last()) {
      exchange.reply = answer(exchange.request.toByteArray()).handle(OpenCalls::serializeReply);
    }
    // After the handler has run, which may have begun a new session and so forgotten all calls.
    exchanges.put(call.id(), exchange);
    CompletableFuture<byte[]> reply = exchange.reply;
    if (reply == null) {
      return CompletableFuture.completedFuture(Requests.Part.NONE);
    }
    return reply
        .copy()
        .completeOnTimeout(new byte[0], LONGEST_CALL.toMillis(), TimeUnit.MILLISECONDS)
        .thenApply(
            whole -> whole.length == 0 ? Requests.Part.NONE : nextPart(call.id(), exchange, whole));
  }

  /** Callers that are still waiting get an error. */
  void forgetAll() {
    exchanges.clear();
  }

  private CompletableFuture<? extends Serializable> answer(byte[] request) {
    try {
      return handler.apply(OwnerClient.deserialize(request));
    } catch (IOException | RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  private Requests.Part nextPart(UUID id, Exchange exchange, byte[] reply) {
    Requests.Part part = Requests.Part.of(reply, exchange.sent.get());
    exchange.sent.addAndGet(part.bytes().length);
    if (part.last()) {
      exchanges.remove(id);
    }
    return part;
  }

  private static byte[] serializeReply(@Nullable Serializable answer, @Nullable Throwable failure) {
    try {
      return InstantiationUtil.serializeObject(
          new Requests.Reply(
              answer, failure instanceof CompletionException ? failure.getCause() : failure));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
