package dev.penstock.sidecar.api;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.penstock.engine.Refusal;
import dev.penstock.engine.pool.PoolAnswer;
import dev.penstock.engine.pool.PoolCall;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.value.Amounts;
import dev.penstock.policy.value.Durations;
import dev.penstock.runtime.pool.Pools;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.json.JsonObject;
import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The calls under {@code /v1/pools}. */
final class PoolRoutes {
  static final String PREFIX = "/v1/pools/";

  // All that follows "holds/" is the id, as it came: "a//b" and "a/../b" are ids like any other.
  private static final Pattern PATH =
      Pattern.compile(PREFIX + "([^/]+)/([^/]+)(/holds(?:/|\\z)(.*))?", Pattern.DOTALL);
  private static final String WAIT = "wait=";

  private final Pools pools;

  PoolRoutes(Pools pools) {
    this.pools = pools;
  }

  /** Throws {@link IllegalArgumentException} with the cause, if the call is malformed. */
  void handle(HttpServerRequest request, Buffer body) {
    Matcher path = PATH.matcher(request.path());
    if (!path.matches()) {
      String paths = PREFIX + "{policy}/{limit}, and /holds/{id} below that";
      Replies.refuse(request, Refusal.of(404, "Pools are at " + paths + "."));
      return;
    }
    var pool = new LimitId(path.group(1), path.group(2));
    HttpMethod method = request.method();
    if (path.group(3) == null) {
      if (method.equals(HttpMethod.GET)) {
        callPool(request, new PoolCall.Get(pool, waitOf(request)));
      } else {
        Replies.wrongMethod(request, "GET");
      }
      return;
    }
    String id = JsonBody.parseField("id", path.group(4), PoolRoutes::decoded);
    Duration wait = waitOf(request);
    if (method.equals(HttpMethod.PUT)) {
      callPool(request, putOf(pool, id, JsonBody.parse(body), wait));
    } else if (method.equals(HttpMethod.DELETE)) {
      callPool(request, new PoolCall.Delete(pool, id));
    } else {
      Replies.wrongMethod(request, "PUT, DELETE");
    }
  }

  private static PoolCall putOf(LimitId pool, String id, JsonBody json, Duration wait) {
    json.allowOnly("size", "ttl", "force");

    return new PoolCall.Put(
        pool,
        id,
        requireNonNullElse(json.parsed("size", Amounts::parse), 0L),
        json.parsed("ttl", Durations::parse),
        json.flag("force"),
        wait);
  }

  /** Any other query is refused: it is likely the rest of an id, which would then collide. */
  private static Duration waitOf(HttpServerRequest request) {
    String query = request.query();
    if (query == null) {
      return Duration.ZERO;
    }
    if (!query.startsWith(WAIT) || query.contains("&")) {
      throw new IllegalArgumentException(
          "the query takes only wait, as in ?wait=30s; in an id, write ? as %3F");
    }
    return JsonBody.parseField(
        "wait", query.substring(WAIT.length()), text -> Durations.parse(decoded(text)));
  }

  /**
   * Strict, since ids whose bad bytes became U+FFFD would collide. {@code raw} has one char a byte.
   */
  private static String decoded(String raw) {
    try {
      byte[] bytes = URLDecoder.decode(raw.replace("+", "%2B"), ISO_8859_1).getBytes(ISO_8859_1);
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (IllegalArgumentException | CharacterCodingException e) {
      throw new IllegalArgumentException("must be percent-encoded UTF-8; write % as %25", e);
    }
  }

  private void callPool(HttpServerRequest request, PoolCall call) {
    CompletableFuture<PoolAnswer> answer = pools.call(call);
    if (!call.maxWait().isZero()) {
      request.response().closeHandler(_ -> answer.cancel(false));
    }
    Future.fromCompletionStage(answer, Vertx.currentContext())
        .onSuccess(result -> reply(request, call, result));
  }

  private void reply(HttpServerRequest request, PoolCall call, PoolAnswer answer) {
    switch (answer) {
      case PoolAnswer.Held held -> Replies.empty(request, held.created() ? 201 : 200);
      case PoolAnswer.Usage usage -> {
        String state = usage.paused() ? "Paused" : "Open";
        var body = JsonObject.of("state", state, "items", usage.items(), "size", usage.size());
        Replies.json(request, 200, body.toBuffer());
      }
      case PoolAnswer.Refused refused -> Replies.refuse(request, pools.refusal(call, refused));
      case PoolAnswer.Released _ -> Replies.empty(request, 204);
    }
  }
}
