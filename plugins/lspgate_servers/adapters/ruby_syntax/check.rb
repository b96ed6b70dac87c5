# What `ruby -c` says of many files, with the position of each error. None of their code runs.
#
# Usage: check.rb FILE...  or  check.rb --stdin FILE

def require_fitting_version
  named = File.read(".ruby-version")[/\A\s*(?:ruby-)?(\d+\.\d+)/, 1] if File.file?(".ruby-version")
  named ||= File.binread("Gemfile")[/^ruby[ (]+["'][~>= ]*(\d+\.\d+)/, 1] if File.file?("Gemfile")
  numbers = ->(version) { version.split(".").map(&:to_i) }
  return unless named && (numbers[RUBY_VERSION] <=> numbers[named]) < 0

  # It would take newer syntax for errors.
  $stderr.puts "The project wants Ruby #{named}, and this is #{RUBY_VERSION}. Put that one on PATH."
  exit 2
end

# Each is a line, a column in bytes from 0, and a message.
def errors_in(source)
  RubyVM::InstructionSequence.compile(source, "source")
  []
rescue SyntaxError, ArgumentError, EncodingError => error
  found = RUBY_DESCRIPTION.include?("+PRISM") ? located_errors(source) : []
  said = error.message.scrub
  found = said.scan(/^source:(\d+): (.*)/).map { |line, text| [line, 0, text] } if found.empty?
  found.empty? ? [[1, 0, said.lines.first]] : found
end

def located_errors(source)
  require "prism"
  Prism.parse(source).errors.map { |e| [e.location.start_line, e.location.start_column, e.message] }
end

def escape(text)
  text.strip.b.gsub(/[%,:\r\n]/) { |character| format("%%%02X", character.ord) }
end

$VERBOSE = nil
piped = ARGV.delete("--stdin")
ARGV.each do |file|
  source = (piped ? $stdin.binmode.read : File.binread(file)).force_encoding("UTF-8")
  errors = errors_in(source)
  require_fitting_version unless errors.empty?
  errors.each do |line, column, message|
    puts "::error file=#{escape(file)},line=#{line},col=#{column + 1},title=syntax::#{escape(message)}"
  end
end
