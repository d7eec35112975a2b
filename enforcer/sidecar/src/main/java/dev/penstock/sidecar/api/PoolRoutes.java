package dev.penstock.sidecar.api;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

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
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The calls under {@code /v1/pools}. */
public final class PoolRoutes {
  public static final String PREFIX = "/v1/pools/";

  // All that follows "holds/" is the id, as it came: "a//b" and "a/../b" are ids like any other.
  private static final Pattern PATH =
      Pattern.compile(PREFIX + "([^/]+)/([^/]+)(/holds(?:/|\\z)(.*))?", Pattern.DOTALL);
  private static final String WAIT = "wait=";

  private final Pools pools;

  public PoolRoutes(Pools pools) {
    this.pools = pools;
  }

  /** Throws {@link IllegalArgumentException} with the cause, if the call is malformed. */
  public void handle(HttpServerRequest request, Buffer body) {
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
        ask(request, new PoolCall.Get(pool, waitOf(request)));
      } else {
        Replies.wrongMethod(request, "GET");
      }
      return;
    }
    String id = field("id", path.group(4), PoolRoutes::decoded);
    Duration wait = waitOf(request);
    if (method.equals(HttpMethod.PUT)) {
      ask(request, putOf(pool, id, JsonBody.parse(body), wait));
    } else if (method.equals(HttpMethod.DELETE)) {
      ask(request, new PoolCall.Delete(pool, id));
    } else {
      Replies.wrongMethod(request, "PUT, DELETE");
    }
  }

  private static PoolCall putOf(LimitId pool, String id, JsonBody json, Duration wait) {
    json.allowOnly("size", "ttl", "force");
    String ttl = json.text("ttl");
    return new PoolCall.Put(
        pool,
        id,
        field("size", Objects.requireNonNullElse(json.text("size"), "0"), Amounts::parse),
        ttl == null ? null : field("ttl", ttl, Durations::parse),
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
    return field("wait", query.substring(WAIT.length()), text -> Durations.parse(decoded(text)));
  }

  /** Strict, since ids that were mended into U+FFFD would collide. Each char of it is one byte. */
  private static String decoded(String raw) {
    try {
      byte[] bytes = URLDecoder.decode(raw.replace("+", "%2B"), ISO_8859_1).getBytes(ISO_8859_1);
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (IllegalArgumentException | CharacterCodingException e) {
      throw new IllegalArgumentException("must be percent-encoded UTF-8; write % as %25", e);
    }
  }

  private static <T> T field(String name, String text, Function<String, T> parser) {
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(name + ": " + e.getMessage(), e);
    }
  }

  private void ask(HttpServerRequest request, PoolCall call) {
    CompletableFuture<PoolAnswer> answer = pools.call(call);
    if (!call.patience().isZero()) {
      request.response().closeHandler(callerLeft -> answer.cancel(false));
    }
    Future.fromCompletionStage(answer, Vertx.currentContext())
        .onSuccess(result -> reply(request, call, result));
  }

  private void reply(HttpServerRequest request, PoolCall call, PoolAnswer answer) {
    if (answer instanceof PoolAnswer.Held held) {
      Replies.empty(request, held.created() ? 201 : 200);
    } else if (answer instanceof PoolAnswer.Usage usage) {
      var json =
          new JsonObject()
              .put("state", usage.paused() ? "Paused" : "Open")
              .put("items", usage.items())
              .put("size", usage.size());
      Replies.json(request, 200, json);
    } else if (answer instanceof PoolAnswer.Refused refused) {
      Replies.refuse(request, pools.refusal(call, refused));
    } else {
      Replies.empty(request, 204);
    }
  }
}
