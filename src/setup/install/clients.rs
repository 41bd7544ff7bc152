//! The MCP clients, and where each keeps its settings.

use std::path::PathBuf;

use crate::state::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub(crate) enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Opencode,
    Cursor,
    Vscode,
    Cline,
    Windsurf,
    Codex,
    Gemini,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub(crate) enum Scope {
    Project,
    Global,
}

/// The folders that settings are found under.
pub(crate) struct Places {
    pub project: PathBuf,
    home: PathBuf,
    /// Where command-line tools keep settings on every system.
    dot_config: PathBuf,
    /// Where desktop programs do.
    applications: PathBuf,
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

impl Places {
    pub fn find() -> Result<Self, Error> {
        let home =
            std::env::home_dir().ok_or_else(|| Error::new("the home folder is not known; set HOME"))?;
        let dot_config = variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
        let applications = match std::env::consts::OS {
            "macos" => home.join("Library/Application Support"),
            "windows" => variable("APPDATA").unwrap_or_else(|| home.join("AppData/Roaming")),
            _ => dot_config.clone(),
        };
        Ok(Self { project: std::env::current_dir()?, home, dot_config, applications })
    }

    /// Claude Code's folder of hooks, skills and agents.
    pub fn claude(&self, scope: Scope) -> PathBuf {
        match scope {
            Scope::Project => self.project.join(".claude"),
            Scope::Global => variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| self.home.join(".claude")),
        }
    }

    /// The Microsoft Store's build of Claude Desktop has its own copy of the roaming folder.
    fn claude_desktop(&self) -> PathBuf {
        let packages =
            variable("LOCALAPPDATA").and_then(|local| std::fs::read_dir(local.join("Packages")).ok());
        let mut packages = packages.into_iter().flatten().flatten();
        let store = packages.find(|package| package.file_name().to_string_lossy().starts_with("Claude_"));
        store.map_or_else(
            || self.applications.join("Claude"),
            |package| package.path().join("LocalCache/Roaming/Claude"),
        )
    }
}

/// The first that exists, or else the first.
fn either(usual: PathBuf, other: PathBuf) -> PathBuf {
    if !usual.exists() && other.exists() { other } else { usual }
}

impl Client {
    pub fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self).map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// The key of its settings that the servers are under.
    pub fn servers_key(self) -> &'static str {
        match self {
            Self::Codex => "mcp_servers",
            Self::Opencode => "mcp",
            Self::Vscode => "servers",
            _ => "mcpServers",
        }
    }

    /// The client's own folder for the user.
    fn folder(self, places: &Places) -> PathBuf {
        let Places { home, applications, .. } = places;
        match self {
            Self::ClaudeCode => places.claude(Scope::Global),
            Self::ClaudeDesktop => places.claude_desktop(),
            Self::Opencode => places.dot_config.join("opencode"),
            Self::Cursor => home.join(".cursor"),
            Self::Vscode => applications.join("Code/User"),
            Self::Cline => either(
                home.join(".cline/data"),
                applications.join("Code/User/globalStorage/saoudrizwan.claude-dev"),
            ),
            Self::Windsurf => home.join(".codeium/windsurf"),
            Self::Codex => variable("CODEX_HOME").unwrap_or_else(|| home.join(".codex")),
            Self::Gemini => home.join(".gemini"),
        }
    }

    /// The file that lists its servers; `None` if it has none for a project.
    pub fn file(self, scope: Scope, places: &Places) -> Option<PathBuf> {
        let (own, project) = (self.folder(places), &places.project);
        let opencode = |folder: &PathBuf| either(folder.join("opencode.json"), folder.join("opencode.jsonc"));
        let (in_project, global) = match self {
            Self::ClaudeCode => (
                Some(project.join(".mcp.json")),
                variable("CLAUDE_CONFIG_DIR").unwrap_or(places.home.clone()).join(".claude.json"),
            ),
            Self::ClaudeDesktop => (None, own.join("claude_desktop_config.json")),
            Self::Opencode => (Some(opencode(project)), opencode(&own)),
            Self::Cursor => (Some(project.join(".cursor/mcp.json")), own.join("mcp.json")),
            Self::Vscode => (Some(project.join(".vscode/mcp.json")), own.join("mcp.json")),
            Self::Cline => (None, own.join("settings/cline_mcp_settings.json")),
            Self::Windsurf => (None, own.join("mcp_config.json")),
            Self::Codex => (Some(project.join(".codex/config.toml")), own.join("config.toml")),
            Self::Gemini => (Some(project.join(".gemini/settings.json")), own.join("settings.json")),
        };
        if scope == Scope::Project { in_project } else { Some(global) }
    }

    /// `None` if it reads no skills from a folder.
    pub fn skills(self, scope: Scope, places: &Places) -> Option<PathBuf> {
        let folder = match (self, scope) {
            (Self::ClaudeDesktop, _) => return None,
            (Self::ClaudeCode, _) => places.claude(scope),
            (Self::Windsurf, _) => self.folder(places),
            (_, Scope::Project) => places.project.join(".agents"),
            (_, Scope::Global) => places.home.join(".agents"),
        };
        Some(folder.join("skills"))
    }

    /// Whether it has a folder or a file of settings here, or its program is on the path.
    pub fn is_present(self, places: &Places) -> bool {
        let program = match self {
            Self::ClaudeCode => "claude".to_owned(),
            Self::Vscode => "code".to_owned(),
            other => other.name(),
        };
        let mut files =
            [Scope::Project, Scope::Global].into_iter().filter_map(|scope| self.file(scope, places));
        self.folder(places).exists() || files.any(|file| file.exists()) || which::which(program).is_ok()
    }
}
