import java.io.File;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.Map;
import org.apache.maven.AbstractMavenLifecycleParticipant;
import org.apache.maven.cli.MavenCli;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.model.io.xpp3.MavenXpp3Writer;
import org.apache.maven.project.DefaultDependencyResolutionRequest;
import org.apache.maven.project.DependencyResolutionException;
import org.apache.maven.project.DependencyResolutionResult;
import org.apache.maven.project.MavenProject;
import org.apache.maven.project.ProjectDependenciesResolver;
import org.codehaus.plexus.PlexusContainer;
import org.eclipse.aether.artifact.Artifact;
import org.eclipse.aether.graph.DependencyNode;

/** Lets Maven read a build, writes down each module, and ends before any plugin has run. */
public class Reactor extends AbstractMavenLifecycleParticipant {
    private final Map<String, MavenProject> modules = new HashMap<>();
    private final File out = new File(System.getProperty("lspgate.out"));
    private PlexusContainer container;

    public static void main(String[] arguments) {
        Reactor reactor = new Reactor();
        new MavenCli() {
            @Override
            protected void customizeContainer(PlexusContainer container) {
                reactor.container = container;
                container.addComponent(reactor, AbstractMavenLifecycleParticipant.class, "lspgate");
            }
        }.doMain(arguments, new File("").getAbsolutePath(), System.out, System.out);
        System.exit(1);
    }

    @Override
    public void afterProjectsRead(MavenSession session) {
        for (MavenProject module : session.getAllProjects()) {
            modules.put(module.getGroupId() + ":" + module.getArtifactId() + ":" + module.getVersion(), module);
        }
        int number = 0;
        for (MavenProject module : session.getProjects()) {
            try (Writer pom = Files.newBufferedWriter(new File(out, ++number + ".xml").toPath());
                    PrintWriter facts = new PrintWriter(new File(out, number + ".tsv"), "UTF-8")) {
                new MavenXpp3Writer().write(pom, module.getModel());
                facts.println(module.getFile());
                describe(module, session, facts);
            } catch (Exception error) {
                throw new IllegalStateException(error);
            }
        }
        System.exit(0);
    }

    private void describe(MavenProject module, MavenSession session, PrintWriter facts) throws Exception {
        DefaultDependencyResolutionRequest request =
                new DefaultDependencyResolutionRequest(module, session.getRepositorySession());
        request.setResolutionFilter((node, parents) -> moduleOf(node) == null);
        DependencyResolutionResult result;
        try {
            result = container.lookup(ProjectDependenciesResolver.class).resolve(request);
        } catch (DependencyResolutionException error) {
            result = error.getResult();
        }
        for (Exception error : result.getCollectionErrors()) {
            facts.println("missing\tcompile\t" + String.valueOf(error.getMessage()).replaceAll("\\s+", " "));
        }
        if (result.getDependencyGraph() != null) {
            list(result.getDependencyGraph(), facts);
        }
    }

    /** One line for each: its kind, its scope, and its file or its name. */
    private void list(DependencyNode parent, PrintWriter facts) {
        for (DependencyNode node : parent.getChildren()) {
            Artifact artifact = node.getArtifact();
            String scope = "\t" + node.getDependency().getScope() + "\t";
            if (moduleOf(node) != null) {
                String kind = artifact.getClassifier().equals("tests") ? "test" : "main";
                facts.println(kind + scope + moduleOf(node).getFile());
            } else if (artifact.getFile() == null) {
                facts.println("missing" + scope + artifact);
            } else if (artifact.getExtension().equals("jar")) {
                facts.println("jar" + scope + artifact.getFile());
            }
            list(node, facts);
        }
    }

    private MavenProject moduleOf(DependencyNode node) {
        Artifact it = node.getArtifact();
        return it == null ? null : modules.get(it.getGroupId() + ":" + it.getArtifactId() + ":" + it.getBaseVersion());
    }
}
