package dev.penstock.operator.kube;

import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import okhttp3.HttpUrl;
import okhttp3.Interceptor;
import okhttp3.Response;
import okio.BufferedSource;

/**
 * Bounds the pages of every list in bytes. The API bounds them only in objects, and Fabric8 reads a
 * page whole. A page that is too large is abandoned, and asked for again with fewer objects.
 */
final class PageSizeLimiter implements Interceptor {
  static final int MAX_BYTES = 1 << 20;

  private static final long FIRST_LIMIT = 8;

  /** The API server prepares a page whole, and can take a good part of a second for each policy. */
  private static final long MAX_POLICIES = 32;

  /** The number of objects to ask for next, by the kind's plural. */
  private final Map<String, Long> limits = new ConcurrentHashMap<>();

  @Override
  public Response intercept(Chain chain) throws IOException {
    HttpUrl url = chain.request().url();
    String asked = url.queryParameter("limit");
    if (asked == null || url.queryParameter("watch") != null) {
      return chain.proceed(chain.request());
    }
    String kind = url.pathSegments().getLast();
    long limit = Math.min(Long.parseLong(asked), limits.getOrDefault(kind, FIRST_LIMIT));
    if (kind.equals("throttlepolicies")) {
      limit = Math.min(limit, MAX_POLICIES);
    }
    for (; ; limit = Math.ceilDiv(limit, 8)) {
      // If this attempt times out, the next asks for less.
      limits.put(kind, Math.ceilDiv(limit, 8));
      HttpUrl page = url.newBuilder().setQueryParameter("limit", Long.toString(limit)).build();
      Response response = chain.proceed(chain.request().newBuilder().url(page).build());
      BufferedSource body = response.body().source();
      if (!body.request(MAX_BYTES + 1) || limit == 1) {
        limits.put(kind, body.getBuffer().size() < MAX_BYTES / 2 ? 2 * limit : limit);
        return response;
      }
      response.close();
    }
  }
}
