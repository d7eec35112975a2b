package dev.penstock.bench.adapter;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.penstock.embedded.Penstock;
import dev.penstock.embedded.PenstockFilter;
import dev.penstock.embedded.PenstockHandler;
import dev.penstock.embedded.PenstockInterceptor;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCalls;
import io.vertx.core.Vertx;
import io.vertx.ext.web.Router;
import jakarta.servlet.Filter;
import jakarta.servlet.GenericServlet;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.startup.Tomcat;
import org.jspecify.annotations.Nullable;

/** The smallest service that each framework allows, so that what limits it stands out. */
enum Framework {
  SERVLET("Tomcat") {
    @Override
    void serve(InetSocketAddress address, @Nullable Penstock penstock, @Nullable ByHand byHand)
        throws LifecycleException {
      Tomcat tomcat = new Tomcat();
      tomcat.setBaseDir(System.getProperty("java.io.tmpdir"));
      tomcat.setPort(address.getPort());
      tomcat.getConnector().setProperty("address", address.getAddress().getHostAddress());
      tomcat.getConnector().setProperty("maxKeepAliveRequests", "-1");
      tomcat.getConnector().setProperty("bindOnInit", "false");
      tomcat
          .addContext("", null)
          .addServletContainerInitializer(
              (classes, context) -> {
                context.addServlet("ok", new Ok()).addMapping("/*");
                if (penstock != null) {
                  add(context, new PenstockFilter(penstock));
                } else if (byHand != null) {
                  add(context, filterOf(byHand));
                }
              },
              null);
      tomcat.start();
    }

    private void add(ServletContext context, Filter filter) {
      context.addFilter("limits", filter).addMappingForUrlPatterns(null, true, "/*");
    }

    private Filter filterOf(ByHand limits) {
      return (request, response, chain) -> {
        limits.enter(((HttpServletRequest) request).getHeader(TENANT));
        try {
          chain.doFilter(request, response);
        } finally {
          limits.leave();
        }
      };
    }
  },

  VERTX("Vert.x Web") {
    @Override
    void serve(InetSocketAddress address, @Nullable Penstock penstock, @Nullable ByHand byHand) {
      Vertx vertx = Vertx.vertx();
      Router router = Router.router(vertx);
      if (penstock != null) {
        router.route().handler(new PenstockHandler(penstock));
      } else if (byHand != null) {
        router
            .route()
            .handler(
                context -> {
                  byHand.enter(context.request().getHeader(TENANT));
                  context.addEndHandler(ended -> byHand.leave());
                  context.next();
                });
      }
      router.route().handler(context -> context.end(BODY));
      vertx
          .createHttpServer()
          .requestHandler(router)
          .listen(address.getPort(), address.getAddress().getHostAddress())
          .await();
    }
  },

  GRPC("grpc-java") {
    @Override
    void serve(InetSocketAddress address, @Nullable Penstock penstock, @Nullable ByHand byHand)
        throws IOException {
      var method =
          MethodDescriptor.newBuilder(new Bytes(), new Bytes())
              .setFullMethodName("bench.Echo/Call")
              .setType(MethodDescriptor.MethodType.UNARY)
              .build();
      ServerCallHandler<byte[], byte[]> echo =
          ServerCalls.asyncUnaryCall(
              (message, out) -> {
                out.onNext(message);
                out.onCompleted();
              });
      var server =
          NettyServerBuilder.forAddress(address)
              .directExecutor()
              .addService(
                  ServerServiceDefinition.builder("bench.Echo").addMethod(method, echo).build());
      if (penstock != null) {
        server.intercept(new PenstockInterceptor(penstock));
      } else if (byHand != null) {
        server.intercept(new Interceptor(byHand));
      }
      server.build().start();
    }
  };

  private static final String TENANT = "x-tenant";
  private static final String BODY = "ok\n";

  final String title;

  Framework(String title) {
    this.title = title;
  }

  /** At most one of the two kinds of limit is given. */
  abstract void serve(
      InetSocketAddress address, @Nullable Penstock penstock, @Nullable ByHand byHand)
      throws Exception;

  private static final class Ok extends GenericServlet {
    private static final long serialVersionUID = 1;

    @Override
    public void service(ServletRequest request, ServletResponse response) throws IOException {
      response.getOutputStream().write(BODY.getBytes(US_ASCII));
    }
  }

  private record Interceptor(ByHand limits) implements ServerInterceptor {
    private static final Metadata.Key<String> KEY =
        Metadata.Key.of(TENANT, Metadata.ASCII_STRING_MARSHALLER);

    @Override
    public <I, O> ServerCall.Listener<I> interceptCall(
        ServerCall<I, O> call, Metadata headers, ServerCallHandler<I, O> next) {
      limits.enter(headers.get(KEY));
      return next.startCall(
          new SimpleForwardingServerCall<>(call) {
            @Override
            public void close(Status status, Metadata trailers) {
              limits.leave();
              super.close(status, trailers);
            }
          },
          headers);
    }
  }

  private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
    @Override
    public InputStream stream(byte[] message) {
      return new ByteArrayInputStream(message);
    }

    @Override
    public byte[] parse(InputStream message) {
      try {
        return message.readAllBytes();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
